#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kv/commit_log.h"
#include "kv/database.h"

namespace rocksdb {
class SstFileWriter;
class WriteBatch;
}  // namespace rocksdb

namespace orderbase::kv {

// A file of changes to one family. Keys must be added in ascending order.
class SortedFile {
 public:
  SortedFile(SortedFile&& other) noexcept;
  ~SortedFile();

  void put(std::string_view key, std::string_view value);
  // Changes the key's value without reading it. A kIngested family concatenates the bytes. In a
  // kSummed family both are encoded Sums, and are added.
  void append(std::string_view key, std::string_view bytes);
  void erase(std::string_view key);

 private:
  friend class LocalWriter;
  SortedFile(Family family, std::string path, std::unique_ptr<rocksdb::SstFileWriter> writer);

  Family family_;
  std::string path_;
  std::unique_ptr<rocksdb::SstFileWriter> writer_;
};

// Keys that this folder no longer needs, to be erased together.
class Deletions {
 public:
  Deletions();
  ~Deletions();

  void add(const Family& family, std::string_view key);
  // Use this only for keys that will not be read again, because a Cursor still finds them until
  // they are compacted away. The range must have an end.
  void add_range(const Family& family, const Range& range);

 private:
  friend class LocalWriter;
  std::unique_ptr<rocksdb::WriteBatch> changes_;
};

// Writes what does not go through the CommitLog: data derived from the commits, and this folder's
// own housekeeping. Each copy of a store does such work for itself, at its own pace.
//
// Every change is durable when its call returns, unless it says otherwise. Safe from any thread.
// Throws a Failure.
class LocalWriter {
 public:
  // These two throw std::logic_error unless the family is kIngested or kSummed.
  SortedFile new_sorted_file(const Family& family) const;
  // Holders of the family can still read it. Its files are deleted when the last one releases it.
  void drop_family(Usage usage, std::string_view name) const;

  // Adds all of the files to the database, or none. Each must belong to a different family.
  void ingest(const std::vector<SortedFile>& files) const;
  // Stores a fact about this folder's derived data, such as how much of it has been verified.
  void put_marker(const Family& family, std::string_view key, std::string_view value) const;
  void erase(const Deletions& deletions) const;
  // Writes a change to primary data that every copy makes in the same way, such as a format's.
  void write(const WriteBatch& batch) const;
  // Writes changes that a shared log keeps safe, all or none. A power cut can lose the last such
  // writes, but none from before a durable one.
  void write_unsynced(std::span<const Change> changes) const;

 private:
  friend class Database;
  friend struct DatabaseImpl;
  explicit LocalWriter(DatabaseImpl& impl) : impl_(&impl) {}

  SortedFile open_sorted_file(const Family& family) const;
  void add_bottom_file(const Family& family) const;

  DatabaseImpl* impl_;
};

}  // namespace orderbase::kv
