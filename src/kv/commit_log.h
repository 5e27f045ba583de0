#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kv/database.h"

namespace rocksdb {
class WriteBatch;
}

namespace orderbase::kv {

// Changes to the families of primary data that commit together or not at all.
class WriteBatch {
 public:
  explicit WriteBatch(std::size_t expected_bytes = 0);
  ~WriteBatch();

  void put(const Family& family, std::string_view key, std::string_view value);
  void erase(const Family& family, std::string_view key);

 private:
  friend class Database;
  friend struct DatabaseImpl;
  std::unique_ptr<rocksdb::WriteBatch> changes_;
};

// One change of a batch, in a form that any folder can apply.
struct Change {
  Usage usage;
  std::string_view family;
  std::string_view key;
  std::optional<std::string_view> value;  // none erases the key
};

// Encodings can be concatenated. Decoding throws MalformedBytes, and points into the input.
void encode_change(std::string& bytes, const Change& change);
std::vector<Change> decode_changes(std::string_view bytes);

// The way to write primary data, which is all data that cannot be computed again. Two folders that
// start alike, and are given the same batches in the same order, hold the same store. Everything
// else is written with a LocalWriter.
//
// Several threads may commit at once.
class CommitLog {
 public:
  virtual ~CommitLog() = default;

  // Fails while commits are not taken, as on a server that does not lead.
  virtual Result<> check_open() const { return {}; }
  // Returns once the batch is durable and readable. Throws a Failure, after which the batch may or
  // may not be there when the database is reopened.
  virtual void commit(const WriteBatch& batch) = 0;
};

}  // namespace orderbase::kv
