#pragma once

#include <rocksdb/status.h>

#include "kv/database.h"

namespace orderbase::kv {

inline Failure failure_from(const rocksdb::Status& status) {
  using enum Failure::Cause;
  return {status.ToString(), status.IsNoSpace()   ? kDiskFull
                             : status.IsIOError() ? kDisk
                                                  : kLasting};
}

inline void check(const rocksdb::Status& status) {
  if (!status.ok()) throw failure_from(status);
}

}  // namespace orderbase::kv
