#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "kv/database.h"

namespace rocksdb {
class WriteBatch;
}

namespace orderbase::kv {

// Changes to the families of primary data that commit together or not at all. It refers to a
// family by RocksDB's number for it, which depends on the order in which families were created.
class WriteBatch {
 public:
  explicit WriteBatch(std::size_t expected_bytes = 0);
  ~WriteBatch();

  void put(const Family& family, std::string_view key, std::string_view value);
  void erase(const Family& family, std::string_view key);

 private:
  friend struct DatabaseImpl;
  std::unique_ptr<rocksdb::WriteBatch> changes_;
};

// The only way to write primary data, which is all data that cannot be computed again. A folder
// that is given the same batches in the same order holds the same store. Everything else is written
// with a LocalWriter.
//
// Several threads may commit at once.
class CommitLog {
 public:
  virtual ~CommitLog() = default;

  // Returns once the batch is durable and readable. Throws a Failure, after which the batch may or
  // may not be there when the database is reopened.
  virtual void commit(const WriteBatch& batch) = 0;
};

}  // namespace orderbase::kv
