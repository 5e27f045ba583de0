#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "replication/shared_log.h"

// This folder implements a SharedLog on four tables, which each engine supplies. README.md explains
// how. It starts no thread, and keeps nothing that a crash could lose.
namespace orderbase::database_log {

// Even in hexadecimal, a part fits in a MySQL packet of 1 MiB.
inline constexpr std::size_t kPartBytes = 500'000;
inline constexpr std::size_t kPartsAtOnce = 8;
inline constexpr std::size_t kMaxRowBytes = std::size_t{4} << 20;

// The one row of log_identity.
struct LogRecord {
  replication::LogIdentity identity;
  std::uint64_t first = 1;
};

// A row of log_entries. Its position, revision and checksum name its parts, if it is split.
struct EntryRow {
  std::uint64_t position = 0;
  std::uint64_t tag = 0;
  std::uint64_t revision = 0;  // how often it has been rewritten
  std::uint64_t checksum = 0;
  std::uint64_t bytes = 0;  // of the entry's changes
  bool is_split = false;
  std::string head;
  std::string changes;  // only fetch() fills this, and writes take a view in its place
};

// The tables, for one call of a SharedLog on one thread. A write is durable when it returns, and a
// read sees all that earlier reads and writes of this object saw. Methods throw a Failure.
class LogTables {
 public:
  virtual ~LogTables() = default;

  // Returns nothing if the row or its table is missing. It calls check_log_format().
  virtual std::optional<LogRecord> record() = 0;
  // Creates those that are missing. No other method creates one.
  virtual void create_tables() = 0;
  // Does nothing if there is a record.
  virtual void insert_record(const replication::LogIdentity& identity) = 0;
  virtual void raise_first(std::uint64_t first) = 0;
  // Returns once all that has been read is durable.
  virtual void await_durable() = 0;

  // The most changes that a row of log_entries can take.
  virtual std::size_t max_row_bytes() const = 0;
  // Returns true only if this call stored the row, at a position that never had a deleted entry,
  // and after a row with the tag `previous`. At position 1, that is the log's id.
  virtual bool insert(const EntryRow& row, std::string_view changes, std::uint64_t previous) = 0;
  // Replaces the row if it is still `before`. If `after` is split, it does delete_other_parts() in
  // the same transaction.
  virtual bool replace(const EntryRow& before, const EntryRow& after, std::string_view changes) = 0;
  // These return rows in order, including trimmed ones. fetch() may leave out the last ones.
  virtual std::vector<EntryRow> list(std::uint64_t from, std::size_t limit) = 0;
  virtual std::vector<EntryRow> fetch(std::uint64_t from, std::uint64_t through) = 0;
  virtual std::optional<EntryRow> last() = 0;
  // Deletes these trimmed entries, after every part up to `through`.
  virtual void delete_entries(std::uint64_t from, std::uint64_t through) = 0;

  // Each takes up to kPartsAtOnce parts, numbered from `first`. Writing one twice is harmless.
  virtual void write_parts(const EntryRow& row, std::size_t first,
                           std::span<const std::string_view> parts) = 0;
  virtual std::string read_parts(const EntryRow& row, std::size_t first) = 0;
  // Deletes the parts at the row's position, except its own and those of later revisions.
  virtual void delete_other_parts(const EntryRow& row) = 0;

  virtual std::vector<replication::Member> members() = 0;
  // These two do nothing if the member is stored with a higher beat.
  virtual void write_member(const replication::Member& member) = 0;
  virtual void delete_member(std::uint64_t id, std::uint64_t beat) = 0;
};

// Safe from any thread.
class LogDatabase {
 public:
  virtual ~LogDatabase() = default;

  virtual std::string address() const = 0;
  // Each result has a connection to itself, and must not outlive this. Throws a Failure.
  virtual std::unique_ptr<LogTables> connect() = 0;
};

// Throws if the format is newer than this program's.
void check_log_format(std::uint64_t format, std::string_view address);

std::unique_ptr<replication::SharedLog> shared_log_in(std::unique_ptr<LogDatabase> database);

}  // namespace orderbase::database_log
