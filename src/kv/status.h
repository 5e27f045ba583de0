#pragma once

#include <rocksdb/status.h>

#include "kv/database.h"

namespace orderbase::kv {

inline void check(const rocksdb::Status& status) {
  if (!status.ok()) throw Failure(status.ToString(), status.IsNoSpace());
}

}  // namespace orderbase::kv
