#include <algorithm>
#include <atomic>
#include <utility>

#include <fmt/core.h>

#include "store/database_log/entry_rows.h"
#include "store/database_log/log_tables.h"
#include "store/sharded/engine/failure.h"

namespace orderbase::database_log {
namespace {

using replication::Entry;
using replication::EntryHead;
using replication::LogIdentity;
using replication::LogState;
using sharded::Failure;

constexpr std::size_t kFirstListedRows = 16;
constexpr std::size_t kMaxListedRows = 1024;
constexpr std::size_t kDeletedRows = 256;
constexpr std::size_t kDeletedBytes = std::size_t{2} << 20;

// Lists few rows at first, because MongoDB loads each whole document to list it.
std::size_t count_to_read(LogTables& tables, std::uint64_t from, std::size_t max_bytes) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (std::size_t limit = kFirstListedRows;; limit *= 4) {
    const std::vector<EntryRow> rows = tables.list(from + count, limit);
    for (const EntryRow& row : rows) {
      bytes += row.bytes;
      if (count > 0 && (bytes > max_bytes || row.position != from + count)) return count;
      ++count;
    }
    if (rows.size() < limit || limit >= kMaxListedRows) return count;
  }
}

// Spares the writing of parts that no row would name.
bool seems_next(LogTables& tables, const EntryHead& head) {
  const std::vector<EntryRow> rows = tables.list(std::max<std::uint64_t>(head.position - 1, 1), 2);
  if (head.position == 1) return rows.empty();
  return rows.size() == 1 && rows[0].position == head.position - 1 && rows[0].tag == head.previous;
}

class DatabaseLog final : public replication::SharedLog {
 public:
  explicit DatabaseLog(std::unique_ptr<LogDatabase> database) : database_(std::move(database)) {}

  std::string address() const override { return database_->address(); }

  Result<std::optional<LogIdentity>> identity() override {
    return call<std::optional<LogIdentity>>([](LogTables& tables) {
      const std::optional<LogRecord> record = tables.record();
      return record ? std::optional(record->identity) : std::nullopt;
    });
  }

  Result<LogIdentity> create(const LogIdentity& wanted) override {
    return call<LogIdentity>([&](LogTables& tables) {
      if (!tables.record()) create_in(tables, wanted);
      LogIdentity found = record_in(tables).identity;
      tables.await_durable();
      return found;
    });
  }

  Result<bool> append(const Entry& entry) override {
    return call<bool>([&](LogTables& tables) { return append_to(tables, entry); });
  }

  Result<std::vector<Entry>> read(std::uint64_t from, std::size_t max_bytes) override {
    return call<std::vector<Entry>>(
        [&](LogTables& tables) { return read_from(tables, from, max_bytes); });
  }

  Result<std::optional<EntryHead>> read_head(std::uint64_t position) override {
    return call<std::optional<EntryHead>>([&](LogTables& tables) {
      const std::optional<EntryRow> row = untrimmed_row(tables, position);
      return row ? std::optional(sound_head_in(*row)) : std::nullopt;
    });
  }

  Result<bool> rewrite(const Entry& entry, std::uint64_t checksum_before) override {
    return call<bool>(
        [&](LogTables& tables) { return rewrite_in(tables, entry, checksum_before); });
  }

  Result<LogState> announce(const replication::Member& member) override {
    return call<LogState>([&](LogTables& tables) {
      check_once(tables);
      tables.write_member(member);
      return state_in(tables);
    });
  }

  Result<LogState> inspect() override {
    return call<LogState>([this](LogTables& tables) { return state_in(tables); });
  }

  Result<> forget(std::uint64_t member_id, std::uint64_t beat) override {
    return call<void>([&](LogTables& tables) {
      check_once(tables);
      tables.delete_member(member_id, beat);
    });
  }

  Result<> trim(std::uint64_t first) override {
    return call<void>([&](LogTables& tables) {
      if (first <= record_in(tables).first) return;
      if (!row_at(tables, first)) throw missing_at(first);
      tables.raise_first(first);
    });
  }

  Result<bool> delete_trimmed() override {
    return call<bool>([this](LogTables& tables) { return delete_from(tables); });
  }

 private:
  template <typename T, typename Work>
  Result<T> call(const Work& work) {
    Result<T> result = sharded::guarded<T>([&] { return work(*database_->connect()); });
    if (result) return result;
    is_checked_ = false;
    Error& error = result.error();
    if (error.code != ErrorCode::kUnsupported) error.code = ErrorCode::kUnavailable;
    return result;
  }

  LogRecord record_in(LogTables& tables) {
    std::optional<LogRecord> record = tables.record();
    if (!record) {
      throw Failure(fmt::format(
          "the database {} has no log: it was never created, or has been dropped", address()));
    }
    is_checked_ = true;
    return *std::move(record);
  }

  // An append and an empty read do not read the record each time. Each announcement does.
  void check_once(LogTables& tables) {
    if (!is_checked_) record_in(tables);
  }

  std::optional<EntryRow> untrimmed_row(LogTables& tables, std::uint64_t position) {
    return position < record_in(tables).first ? std::nullopt : row_at(tables, position);
  }

  // The record is read last, because a rival may have created the log and used it meanwhile.
  void create_in(LogTables& tables, const LogIdentity& wanted) const {
    tables.create_tables();
    if ((tables.last() || !tables.members().empty()) && !tables.record()) {
      throw Failure(fmt::format(
          "the database {} has a log's entries or members but nothing in log_identity; restore "
          "that, or drop log_entries, log_parts and log_members too",
          address()));
    }
    tables.insert_record(wanted);
  }

  bool append_to(LogTables& tables, const Entry& entry) {
    check_once(tables);
    if (!is_position(entry.head.position)) return false;
    const EntryRow row = row_of(entry, tables);
    if (row.is_split) {
      if (!seems_next(tables, entry.head)) return settle(tables, row);
      write_all_parts(tables, row, entry.changes);
    }
    const std::string_view changes = row.is_split ? "" : std::string_view(entry.changes);
    if (!tables.insert(row, changes, entry.head.previous)) return settle(tables, row);
    // The last leader may have died while it wrote parts for this position.
    if (entry.head.is_fence()) tables.delete_other_parts(row);
    return true;
  }

  // After a write that did not store its row: deletes the parts that it left, and returns whether
  // the position has the row's tag all the same.
  bool settle(LogTables& tables, const EntryRow& row) {
    const std::optional<EntryRow> found = row_at(tables, row.position);
    if (row.position < record_in(tables).first) {
      tables.delete_entries(row.position, row.position);
      return false;
    }
    if (!found) return false;
    if (row.is_split) tables.delete_other_parts(*found);
    if (found->tag != row.tag) return false;
    tables.await_durable();
    return true;
  }

  // It stops before a damaged entry, so that a copy gets all the entries that it can use.
  std::vector<Entry> read_from(LogTables& tables, std::uint64_t from, std::size_t max_bytes) {
    check_once(tables);
    const std::size_t count = is_position(from) ? count_to_read(tables, from, max_bytes) : 0;
    if (count == 0) return {};
    std::vector<EntryRow> rows = tables.fetch(from, from + count - 1);
    const bool is_there = !rows.empty() && rows.front().position == from;
    std::vector<Entry> entries;
    for (EntryRow& row : rows) {
      if (row.position != from + entries.size()) break;
      std::optional<Entry> entry = entry_in(tables, std::move(row));
      if (!entry) break;
      entries.push_back(*std::move(entry));
    }
    if (from < record_in(tables).first) return {};
    if (entries.empty()) throw is_there ? damaged_at(from) : missing_at(from);
    return entries;
  }

  // An entry stays split, so that the transaction which deletes its old parts carries no changes.
  bool rewrite_in(LogTables& tables, const Entry& entry, std::uint64_t checksum_before) {
    const std::optional<EntryRow> before = untrimmed_row(tables, entry.head.position);
    if (!before || before->tag != entry.head.tag || before->checksum != checksum_before)
      return false;
    EntryRow after = row_of(entry, tables);
    after.revision = before->revision + 1;
    after.is_split = after.is_split || before->is_split;
    if (after.is_split) write_all_parts(tables, after, entry.changes);
    const std::string_view changes = after.is_split ? "" : std::string_view(entry.changes);
    if (!tables.replace(*before, after, changes)) {
      settle(tables, after);
      return false;
    }
    // Another server may have died while it wrote parts for a rewrite.
    if (!after.is_split) tables.delete_other_parts(after);
    return true;
  }

  // `last` is read last, so that neither `first` nor a member's position is newer.
  LogState state_in(LogTables& tables) {
    const LogRecord record = record_in(tables);
    LogState state{.id = record.identity.id, .first = record.first, .members = tables.members()};
    const std::optional<EntryRow> last = tables.last();
    state.last = last ? sound_head_in(*last) : EntryHead::origin_of(state.id);
    return state;
  }

  // It goes on after the last deletion, since a database is slow to skip many deleted rows. It ends
  // only once a search from position 1 finds nothing.
  bool delete_from(LogTables& tables) {
    const std::uint64_t first = record_in(tables).first;
    const std::uint64_t from = deleted_through_.exchange(0) + 1;
    const std::vector<EntryRow> rows = tables.list(from, kDeletedRows);
    std::uint64_t through = 0;
    std::size_t bytes = 0;
    for (const EntryRow& row : rows) {
      if (row.position >= first || bytes >= kDeletedBytes) break;
      through = row.position;
      bytes += row.bytes;
    }
    if (through == 0) return from > 1;
    tables.delete_entries(from, through);
    if (through + 1 == first) return from > 1;
    deleted_through_ = through;
    return true;
  }

  EntryHead sound_head_in(const EntryRow& row) const {
    if (const std::optional<EntryHead> head = head_in(row)) return *head;
    throw damaged_at(row.position);
  }

  Failure damaged_at(std::uint64_t position) const {
    return Failure(
        fmt::format("the log in {} is damaged: the entry at position {} fails its checksum",
                    address(), position));
  }

  Failure missing_at(std::uint64_t position) const {
    return Failure(
        fmt::format("the log in {} lacks the entry at position {}", address(), position));
  }

  const std::unique_ptr<LogDatabase> database_;
  std::atomic<bool> is_checked_ = false;
  std::atomic<std::uint64_t> deleted_through_ = 0;
};

}  // namespace

void check_log_format(std::uint64_t format, std::string_view address) {
  if (format <= replication::kLogFormat) return;
  throw Failure({ErrorCode::kUnsupported,
                 fmt::format("the log in {} has format {}, which is newer than this orderbase "
                             "reads ({}); upgrade orderbase",
                             address, format, replication::kLogFormat)});
}

std::unique_ptr<replication::SharedLog> shared_log_in(std::unique_ptr<LogDatabase> database) {
  return std::make_unique<DatabaseLog>(std::move(database));
}

}  // namespace orderbase::database_log
