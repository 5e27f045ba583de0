#pragma once

#include <string>

#include <rocksdb/status.h>

#include "kv/database.h"

namespace orderbase::kv {

// If a table is damaged or missing, the message starts with the file's name.
Failure failure_from(const rocksdb::Status& status);

inline void check(const rocksdb::Status& status) {
  if (!status.ok()) throw failure_from(status);
}

// Throws an error with the table's name unless its footer and its index can be read.
void check_table(const std::string& path, rocksdb::Env* env);
// Throws for a failed read of `keys`. It looks for the damaged table itself, because RocksDB does
// not name one whose footer is damaged.
[[noreturn]] void fail_read(const rocksdb::Status& status, rocksdb::DB& db, const Family& family,
                            const Range& keys);

}  // namespace orderbase::kv
