#pragma once

#include <memory>

#include <rocksdb/options.h>

#include "kv/database.h"

namespace orderbase::kv {

// RocksDB's options, fitted to one memory budget.
class Tuning {
 public:
  explicit Tuning(const Options& options);

  const rocksdb::DBOptions& database() const { return database_; }
  rocksdb::ColumnFamilyOptions family(Usage usage) const;

 private:
  rocksdb::DBOptions database_;
  std::shared_ptr<rocksdb::Cache> cache_;
  // kSequential blocks are cached by their reader, so here they would only evict useful ones.
  std::shared_ptr<rocksdb::Cache> sequential_cache_;
  std::size_t write_buffer_bytes_;
};

}  // namespace orderbase::kv
