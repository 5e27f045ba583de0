#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
class Env;
class Iterator;
class Snapshot;
class SstFileWriter;
class WriteBatch;
}  // namespace rocksdb

// The one RocksDB of a data folder. Everything that a Database hands out must be destroyed
// before it is. Its methods are safe from any thread.
namespace orderbase::kv {

// Thrown when a file cannot be read or written, or fails its checksum. The message names it.
class Failure : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t {
    kLasting,  // such as damage, which opening the database again would not mend
    kDisk,     // it refused a read, a write or a sync
    kDiskFull,
  };

  Failure(const std::string& message, Cause cause) : std::runtime_error(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// How a column family is used, which decides how it is laid out.
enum class Usage : std::uint8_t {
  kSmall,       // a few keys, written through batches
  kSequential,  // rising 8-byte keys, each written once; the reader has its own cache
  kIngested,    // any keys, written through sorted files only; most lookups may miss
  kSummed,      // like kIngested, but batches may erase from it, and appending adds
};

using Family = std::shared_ptr<rocksdb::ColumnFamilyHandle>;
// A moment to read from. Null means the present.
using Snapshot = std::shared_ptr<const rocksdb::Snapshot>;

// The keys from `from` up to, and without, `to`. An empty `to` means no end.
struct Range {
  std::string from;
  std::string to;

  static Range with_prefix(std::string_view prefix);
};

// Changes that are committed together.
class Batch {
 public:
  explicit Batch(std::size_t expected_bytes = 0);
  ~Batch();

  void put(const Family& family, std::string_view key, std::string_view value);
  void erase(const Family& family, std::string_view key);
  // For keys that will not be read again: a Cursor still finds them until they are compacted away.
  // The range must have an end.
  void discard(const Family& family, const Range& range);

 private:
  friend class Database;
  std::unique_ptr<rocksdb::WriteBatch> changes_;
};

// A file of changes to one family, given in rising order of key.
class SortedFile {
 public:
  SortedFile(SortedFile&& other) noexcept;
  ~SortedFile();

  void put(std::string_view key, std::string_view value);
  // Changes the key's value without reading it. In a kIngested family the bytes go to its end; in a
  // kSummed one both are Sums, and are added.
  void append(std::string_view key, std::string_view bytes);
  void erase(std::string_view key);

 private:
  friend class Database;
  SortedFile(Family family, std::string path, std::unique_ptr<rocksdb::SstFileWriter> writer);

  Family family_;
  std::string path_;
  std::unique_ptr<rocksdb::SstFileWriter> writer_;
};

// Steps through a range in rising order. A failure is thrown, never taken for the end.
class Cursor {
 public:
  Cursor(Cursor&& other) noexcept;
  ~Cursor();

  bool valid() const;
  std::string_view key() const;
  std::string_view value() const;
  void next();
  // Goes to the first key from this one on.
  void seek(std::string_view key);

 private:
  friend class Database;
  struct Bounds;
  Cursor(rocksdb::DB& db, const Family& family, Range range, const Snapshot& snapshot);

  std::unique_ptr<Bounds> bounds_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

// What to do about a record of the write-ahead log that fails its checksum. A power cut can leave
// one that was never acknowledged, but so can a failing disk among those that were.
enum class DamagedWrites : std::uint8_t { kRefuse, kDrop };

struct Options {
  std::filesystem::path folder;
  bool create_if_missing = true;
  DamagedWrites damaged_writes = DamagedWrites::kRefuse;
  // For an opening that is to drop the kIngested families, whose files may be damaged or missing.
  // It compacts nothing.
  bool drops_ingested = false;
  std::size_t cache_bytes = 0;         // blocks, indexes and filters
  std::size_t write_buffer_bytes = 0;  // all memtables together
  rocksdb::Env* env = nullptr;
};

// Where a restore gathers its files, inside the data folder.
inline constexpr std::string_view kRestoringFolder = "restoring";
inline constexpr std::string_view kFilesFolder = "rocksdb";

class Recovery;

class Database {
 public:
  // Refuses a folder that another process, or this one, has open.
  static Result<std::unique_ptr<Database>> open(const Options& options);
  ~Database();

  // Why a write should not be begun: the disk is nearly full, or it has failed and recovery() is
  // not through yet. Background work may still use the room that is left.
  Result<> check_writable() const;
  Recovery& recovery() const;

  // Creates the family if it is missing.
  Family family(Usage usage, std::string_view name);
  // Until it is closed, lets a kIngested family gather this many runs before it merges them. More
  // make writes cheaper, and reads dearer.
  void allow_runs(const Family& family, int runs);
  std::vector<std::string> family_names(Usage usage) const;
  // Those who hold the family can still read it; its files go when they let go.
  void drop(Usage usage, std::string_view name);

  Snapshot snapshot() const;
  std::optional<std::string> get(const Family& family, std::string_view key,
                                 const Snapshot& snapshot = {}) const;
  Cursor scan(const Family& family, Range range, const Snapshot& snapshot = {}) const;

  // Returns once the batch is synced. After a Failure, it may or may not be there on reopening.
  void commit(const Batch& batch);

  // Moves all that was committed from the write-ahead log into the families' files.
  void flush();

  // Frees the space of what was erased in the range, unless a snapshot is older, and waits.
  void compact(const Family& family, const Range& range, const std::stop_token& stop = {});
  // Returns true once no snapshot is from before the call, or false if it is stopped.
  bool outlive_snapshots(const std::stop_token& stop) const;
  // Fills a new folder on the same disk with files that open as the database is now. Most are
  // links. Throws if a file is missing or is not the one that the database wrote under its name.
  void checkpoint(const std::filesystem::path& folder);

  SortedFile new_sorted_file(const Family& family);
  // Makes the files, each of another family, part of the database: durably, and all or none.
  void ingest(const std::vector<SortedFile>& files);

 private:
  struct State;
  explicit Database(std::unique_ptr<State> state);

  void lay_floor(const Family& family);

  std::unique_ptr<State> state_;
};

// Throws unless each block of a copied table file has its checksum.
void verify_table_file(const std::filesystem::path& file);

}  // namespace orderbase::kv
