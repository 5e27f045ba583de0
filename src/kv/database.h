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
}  // namespace rocksdb

// This folder owns the one RocksDB of a data folder, which orders and counters share. It knows
// nothing about either.
//
// A Database reads, and hands out the two ways to write: commit_log.h for primary data, and
// local_writer.h for derived data. A crash loses nothing that either has returned from.
//
// Its methods are safe from any thread. Everything that it hands out must be destroyed before it
// is.
namespace orderbase::kv {

class CommitLog;
class LocalWriter;
class Recovery;
class WriteBatch;
struct DatabaseImpl;

// Thrown when a file cannot be read or written, or fails its checksum. The message names it.
class Failure : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t {
    kPermanent,  // reopening the database would not help, as with a damaged file
    kDisk,       // the disk failed a read, a write or a sync
    kDiskFull,
    kLog,  // a shared log did not confirm a commit
  };

  Failure(const std::string& message, Cause cause) : std::runtime_error(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// How a column family is used, which decides its RocksDB options. The first three hold primary
// data, and the last two derived data.
enum class Usage : std::uint8_t {
  kSmall,       // a few keys
  kRandom,      // many keys in no order; most lookups may miss
  kSequential,  // ascending 8-byte keys, each written once; the reader has its own cache
  kIngested,    // any keys, written only as sorted files; most lookups may miss
  kSummed,      // like kIngested, but keys can also be deleted, and appends are summed
};

using Family = std::shared_ptr<rocksdb::ColumnFamilyHandle>;
// A consistent state to read from. Null means the latest.
using Snapshot = std::shared_ptr<const rocksdb::Snapshot>;

// The keys in [from, to). An empty `to` means no upper bound.
struct Range {
  std::string from;
  std::string to;

  static Range with_prefix(std::string_view prefix);
};

// Iterates over a range in ascending order. A failure is thrown, never mistaken for the end.
class Cursor {
 public:
  Cursor(Cursor&& other) noexcept;
  ~Cursor();

  bool valid() const;
  std::string_view key() const;
  std::string_view value() const;
  void next();
  // Moves to the first key that is at least `key`.
  void seek(std::string_view key);

 private:
  friend class Database;
  friend struct DatabaseImpl;
  struct Bounds;
  Cursor(rocksdb::DB& db, const Family& family, Range range, const Snapshot& snapshot);

  std::unique_ptr<Bounds> bounds_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

// What to do about a record of the write-ahead log that fails its checksum. A power cut can tear a
// write that was never acknowledged, but a failing disk can also damage one that was.
enum class DamagedWrites : std::uint8_t { kRefuse, kDrop };

struct Options {
  std::filesystem::path folder;
  bool create_if_missing = true;
  DamagedWrites damaged_writes = DamagedWrites::kRefuse;
  // Set this to open a database whose kIngested files may be damaged or missing, in order to drop
  // them. It turns compactions off.
  bool drops_ingested = false;
  std::size_t cache_bytes = 0;         // blocks, indexes and filters
  std::size_t write_buffer_bytes = 0;  // all memtables together
  rocksdb::Env* env = nullptr;
};

// Sub-folders of the data folder: for a restore in progress, and for RocksDB's files.
inline constexpr std::string_view kRestoringFolder = "restoring";
inline constexpr std::string_view kFilesFolder = "rocksdb";

class Database {
 public:
  // Refuses a folder that another process, or this one, has open.
  static Result<std::unique_ptr<Database>> open(const Options& options);
  ~Database();

  // Fails if the disk is nearly full, a file is damaged, or a recovery has not finished. Only new
  // requests check this, so background work can use the space that is left.
  Result<> check_writable() const;
  // The same, and also fails while the commit log is not open.
  Result<> check_committable() const;
  Recovery& recovery() const;

  // Creates the family if it is missing.
  Family family(Usage usage, std::string_view name);
  // Sets how many sorted runs a kIngested family collects before it compacts them, until the
  // database is closed. More runs make writes cheaper and reads slower.
  void set_max_sorted_runs(const Family& family, int runs);
  std::vector<std::string> family_names(Usage usage) const;

  Snapshot snapshot() const;
  std::optional<std::string> get(const Family& family, std::string_view key,
                                 const Snapshot& snapshot = {}) const;
  Cursor scan(const Family& family, Range range, const Snapshot& snapshot = {}) const;

  // The two ways to write: primary data, and what is derived from it or local to this folder.
  CommitLog& commit_log();
  LocalWriter local();

  // Makes this database a replica: its commits go to `log`, which must write them here too. Call it
  // before anything is opened on the database, all of which the log must outlive.
  void set_commit_log(CommitLog& log) { shared_log_ = &log; }
  bool is_replica() const { return shared_log_ != nullptr; }
  // Returns the batch as encode_change() writes it.
  std::string encode(const WriteBatch& batch) const;

  // Flushes the memtables, so that no commit is left only in the write-ahead log.
  void flush();

  // Removes erased and overwritten values in the range from the files, and waits for that. Values
  // that a snapshot can still see are kept.
  void compact(const Family& family, const Range& range, const std::stop_token& stop = {});
  // Waits until every snapshot taken before the call is released. Returns false if it is stopped.
  bool wait_for_older_snapshots(const std::stop_token& stop) const;
  // Makes an openable copy of the database in a new folder on the same disk, mostly of hard links.
  // Throws if a table file is missing, or has been swapped for another.
  void checkpoint(const std::filesystem::path& folder);

 private:
  explicit Database(std::unique_ptr<DatabaseImpl> impl);

  std::unique_ptr<DatabaseImpl> impl_;
  CommitLog* shared_log_ = nullptr;
};

// Throws unless every block of a table file matches its checksum.
void verify_table_file(const std::filesystem::path& file);

}  // namespace orderbase::kv
