// The tables of a shared log. Each write is one round trip, so a paused server holds no lock.

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "store/database_log/log_tables.h"
#include "store/mysql/log_connections.h"
#include "store/mysql/open.h"
#include "store/mysql/script.h"

namespace orderbase::mysql {
namespace {

using database_log::EntryRow;
using database_log::LogRecord;
using replication::kLogFormat;
using sharded::number_in;
using sharded::text_in;

// How long a statement is repeated after deadlocks and waits for locks.
constexpr std::chrono::seconds kContentionTime(3);

const Table kLogIdentity{"log_identity",
                         1,
                         {{"id", ColumnType::kNumber},
                          {"format", ColumnType::kNumber},
                          {"log_id", ColumnType::kNumber},
                          {"secret", ColumnType::kText},
                          {"has_seed", ColumnType::kNumber},
                          {"seed", ColumnType::kNumber},
                          {"first", ColumnType::kNumber},
                          {"syncs", ColumnType::kNumber}}};

const Table kLogEntries{"log_entries",
                        1,
                        {{"position", ColumnType::kNumber},
                         {"tag", ColumnType::kNumber},
                         {"revision", ColumnType::kNumber},
                         {"checksum", ColumnType::kNumber},
                         {"bytes", ColumnType::kNumber},
                         {"is_split", ColumnType::kNumber},
                         {"head", ColumnType::kName},
                         {"changes", ColumnType::kText}}};

const Table kLogParts{"log_parts",
                      4,
                      {{"position", ColumnType::kNumber},
                       {"revision", ColumnType::kNumber},
                       {"checksum", ColumnType::kNumber},
                       {"part", ColumnType::kNumber},
                       {"changes", ColumnType::kText}}};

const Table kLogMembers{"log_members",
                        1,
                        {{"id", ColumnType::kNumber},
                         {"beat", ColumnType::kNumber},
                         {"url", ColumnType::kText},
                         {"position", ColumnType::kNumber},
                         {"lag_ms", ColumnType::kNumber},
                         {"epoch", ColumnType::kNumber},
                         {"claims_lead", ColumnType::kNumber},
                         {"is_ready", ColumnType::kNumber}}};

std::uint64_t flag_cell(bool flag) {
  return flag ? 1 : 0;
}

std::span<const Column> columns_but_changes() {
  return std::span(kLogEntries.columns).first(kLogEntries.columns.size() - 1);
}

std::string is_revision_of(const EntryRow& row) {
  return fmt::format("position = {} AND revision = {} AND checksum = {}", row.position,
                     row.revision, row.checksum);
}

// The texts that do not change from call to call.
struct LogStatements {
  explicit LogStatements(std::string_view schema)
      : identity(qualified(schema, kLogIdentity.name)),
        entries(qualified(schema, kLogEntries.name)),
        parts(qualified(schema, kLogParts.name)),
        members(qualified(schema, kLogMembers.name)),
        insert_first(fmt::format("INSERT INTO {} SELECT ?, ?, 0, ?, ?, ?, ?, ? FROM {} "
                                 "WHERE id = 1 AND format <= {} AND first = ? AND log_id = ?",
                                 entries, identity, kLogFormat)),
        insert_next(
            fmt::format("INSERT INTO {0} SELECT ?, ?, 0, ?, ?, ?, ?, ? FROM {1} AS i, {0} AS e "
                        "WHERE i.id = 1 AND i.format <= {2} AND i.first <= e.position "
                        "AND e.position = ? AND e.tag = ?",
                        entries, identity, kLogFormat)) {}

  std::string identity;
  std::string entries;
  std::string parts;
  std::string members;
  std::string insert_first;
  std::string insert_next;
};

class MysqlLogTables final : public database_log::LogTables {
 public:
  MysqlLogTables(LogConnections& pool, const LogStatements& sql)
      : pool_(pool), sql_(sql), taken_(pool.take()), connection_(taken_->connection) {}
  MysqlLogTables(const MysqlLogTables&) = delete;
  MysqlLogTables& operator=(const MysqlLogTables&) = delete;
  ~MysqlLogTables() override { pool_.give_back(std::move(taken_)); }

  std::optional<LogRecord> record() override {
    // The format is read by itself, because a newer one may have other columns.
    try {
      const Rows formats = select({&kLogIdentity.columns[1], 1}, sql_.identity, "");
      if (formats.empty()) return std::nullopt;
      database_log::check_log_format(number_in(formats[0][0]), connection_.address());
    } catch (const StatementFailure& failure) {
      if (failure.cause() != FailureCause::kNoSuchTable) throw;
      return std::nullopt;
    }
    const Rows rows = select(kLogIdentity.columns, sql_.identity, "WHERE id = 1");
    if (rows.empty()) return std::nullopt;
    const Row& row = rows.front();
    LogRecord found{{.id = number_in(row[2]), .secret = text_in(row[3])}, number_in(row[6])};
    if (number_in(row[4]) != 0) found.identity.seed = number_in(row[5]);
    return found;
  }

  void create_tables() override {
    despite_contention([this] {
      Script script = new_script();
      script.add(fmt::format("CREATE DATABASE IF NOT EXISTS `{}`", script.schema()));
      for (const Table* table : {&kLogEntries, &kLogParts, &kLogMembers, &kLogIdentity})
        script.create(*table);
      script.run();
    });
  }

  void insert_record(const replication::LogIdentity& identity) override {
    write(fmt::format("INSERT INTO {} VALUES (1, ?, ?, ?, ?, ?, 1, 0)", sql_.identity),
          {kLogFormat, identity.id, identity.secret, flag_cell(identity.seed.has_value()),
           identity.seed.value_or(0)});
  }

  void raise_first(std::uint64_t first) override {
    run(fmt::format("UPDATE {0} SET first = {1} WHERE id = 1 AND first < {1}", sql_.identity,
                    first));
  }

  // Commits reach the disk and the replicas in order, so this one waits for all visible ones.
  void await_durable() override {
    run(fmt::format("UPDATE {} SET syncs = syncs + 1 WHERE id = 1", sql_.identity));
  }

  // It leaves room for the statement, and for hexadecimal if none can be prepared.
  std::size_t max_row_bytes() const override {
    return std::min<std::size_t>(database_log::kMaxRowBytes, taken_->max_packet_bytes / 2 - 2048);
  }

  bool insert(const EntryRow& row, std::string_view changes, std::uint64_t previous) override {
    const bool is_first = row.position == 1;
    return write(is_first ? sql_.insert_first : sql_.insert_next,
                 {row.position, row.tag, row.checksum, row.bytes, flag_cell(row.is_split), row.head,
                  changes, is_first ? row.position : row.position - 1, previous}) > 0;
  }

  bool replace(const EntryRow& before, const EntryRow& after, std::string_view changes) override {
    if (after.is_split) return replace_with_split(before, after);
    return write(fmt::format("UPDATE {} SET revision = ?, checksum = ?, bytes = ?, changes = ? "
                             "WHERE position = ? AND revision = ? AND checksum = ?",
                             sql_.entries),
                 {after.revision, after.checksum, after.bytes, changes, before.position,
                  before.revision, before.checksum}) > 0;
  }

  std::vector<EntryRow> list(std::uint64_t from, std::size_t limit) override {
    return select_entries(
        columns_but_changes(),
        fmt::format("WHERE position >= {} ORDER BY position LIMIT {}", from, limit));
  }

  std::vector<EntryRow> fetch(std::uint64_t from, std::uint64_t through) override {
    return select_entries(
        kLogEntries.columns,
        fmt::format("WHERE position BETWEEN {} AND {} ORDER BY position", from, through));
  }

  std::optional<EntryRow> last() override {
    std::vector<EntryRow> rows =
        select_entries(columns_but_changes(), "ORDER BY position DESC LIMIT 1");
    return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
  }

  void delete_entries(std::uint64_t from, std::uint64_t through) override {
    run(fmt::format(
        "DELETE FROM {0} WHERE position <= {3}; DELETE FROM {1} WHERE position BETWEEN {2} AND {3}",
        sql_.parts, sql_.entries, from, through));
  }

  void write_parts(const EntryRow& row, std::size_t first,
                   std::span<const std::string_view> parts) override {
    const std::string statement = fmt::format("INSERT INTO {} VALUES (?, ?, ?, ?, ?)", sql_.parts);
    for (std::size_t i = 0; i < parts.size(); ++i)
      write(statement, {row.position, row.revision, row.checksum, first + i, parts[i]});
  }

  std::string read_parts(const EntryRow& row, std::size_t first) override {
    std::string changes;
    for (const Row& part :
         select({&kLogParts.columns.back(), 1}, sql_.parts,
                fmt::format("WHERE {} AND part BETWEEN {} AND {} ORDER BY part",
                            is_revision_of(row), first, first + database_log::kPartsAtOnce - 1)))
      changes += text_in(part[0]);
    return changes;
  }

  void delete_other_parts(const EntryRow& row) override { run(deletion_of_other_parts(row)); }

  // A late write of an earlier beat may insert the row between the first two statements.
  void write_member(const replication::Member& member) override {
    const auto update = [&] {
      return write(
          fmt::format("UPDATE {} SET beat = ?, url = ?, position = ?, lag_ms = ?, "
                      "epoch = ?, claims_lead = ?, is_ready = ? WHERE id = ? AND beat <= ?",
                      sql_.members),
          {member.beat, member.url, member.position, member.lag_ms, member.epoch,
           flag_cell(member.claims_lead), flag_cell(member.is_ready), member.id, member.beat});
    };
    if (update() > 0) return;
    const std::uint64_t inserted =
        write(fmt::format("INSERT INTO {} VALUES (?, ?, ?, ?, ?, ?, ?, ?)", sql_.members),
              {member.id, member.beat, member.url, member.position, member.lag_ms, member.epoch,
               flag_cell(member.claims_lead), flag_cell(member.is_ready)});
    if (inserted == 0) update();
  }

  std::vector<replication::Member> members() override {
    std::vector<replication::Member> all;
    for (const Row& row : select(kLogMembers.columns, sql_.members, "ORDER BY id")) {
      all.push_back({number_in(row[0]), number_in(row[1]), text_in(row[2]), number_in(row[3]),
                     number_in(row[4]), number_in(row[5]), number_in(row[6]) != 0,
                     number_in(row[7]) != 0});
    }
    return all;
  }

  void delete_member(std::uint64_t id, std::uint64_t beat) override {
    run(fmt::format("DELETE FROM {} WHERE id = {} AND beat <= {}", sql_.members, id, beat));
  }

 private:
  bool replace_with_split(const EntryRow& before, const EntryRow& after) {
    const std::string transaction = fmt::format(
        "START TRANSACTION; UPDATE {} SET revision = {}, checksum = {}, bytes = {}, is_split = 1, "
        "changes = '' WHERE {}; SELECT ROW_COUNT(); {}; COMMIT",
        sql_.entries, after.revision, after.checksum, after.bytes, is_revision_of(before),
        deletion_of_other_parts(after));
    return despite_contention([&] {
      try {
        return connection_.number_of(transaction) > 0;
      } catch (const StatementFailure&) {
        if (connection_.is_usable()) connection_.run("ROLLBACK");
        throw;
      }
    });
  }

  // It deletes nothing unless the row is the stored one.
  std::string deletion_of_other_parts(const EntryRow& row) const {
    return fmt::format(
        "DELETE FROM {0} WHERE position = {2} AND revision <= {3} AND NOT ({4}) "
        "AND EXISTS (SELECT 1 FROM {1} WHERE {4})",
        sql_.parts, sql_.entries, row.position, row.revision, is_revision_of(row));
  }

  std::vector<EntryRow> select_entries(std::span<const Column> columns, std::string_view clauses) {
    std::vector<EntryRow> all;
    for (Row& row : select(columns, sql_.entries, clauses)) {
      all.push_back({number_in(row[0]), number_in(row[1]), number_in(row[2]), number_in(row[3]),
                     number_in(row[4]), number_in(row[5]) != 0, text_in(row[6])});
      if (columns.size() == kLogEntries.columns.size())
        all.back().changes = std::get<std::string>(std::move(row[7]));
    }
    return all;
  }

  Rows select(std::span<const Column> columns, std::string_view table, std::string_view clauses) {
    std::vector<std::string_view> names;
    for (const Column& column : columns) names.emplace_back(column.name);
    const std::string query =
        fmt::format("SELECT {} FROM {} {}", fmt::join(names, ", "), table, clauses);
    return despite_contention([&] {
      Rows rows;
      Script script = new_script();
      script.add_query(query, columns, rows);
      script.run();
      return rows;
    });
  }

  std::uint64_t write(const std::string& statement,
                      std::initializer_list<Connection::Parameter> parameters) {
    return despite_contention([&] { return connection_.write(statement, parameters); });
  }

  void run(std::string_view statements) {
    despite_contention([&] { connection_.run(statements); });
  }

  template <typename Work>
  static std::invoke_result_t<Work> despite_contention(const Work& work) {
    for (const auto deadline = sharded::SteadyClock::now() + kContentionTime;;) {
      try {
        return work();
      } catch (const StatementFailure& failure) {
        if (failure.cause() != FailureCause::kContended || sharded::SteadyClock::now() > deadline)
          throw;
      }
    }
  }

  Script new_script() { return {connection_, pool_.location().endpoint.name}; }

  LogConnections& pool_;
  const LogStatements& sql_;
  std::unique_ptr<LogConnection> taken_;
  Connection& connection_;
};

class MysqlLogDatabase final : public database_log::LogDatabase {
 public:
  explicit MysqlLogDatabase(const Location& location)
      : pool_(location), statements_(location.endpoint.name) {}

  std::string address() const override { return pool_.location().endpoint.address(); }

  std::unique_ptr<database_log::LogTables> connect() override {
    return std::make_unique<MysqlLogTables>(pool_, statements_);
  }

 private:
  LogConnections pool_;
  const LogStatements statements_;
};

}  // namespace

Result<std::unique_ptr<replication::SharedLog>> open_shared_log(const Location& location) {
  return database_log::shared_log_in(std::make_unique<MysqlLogDatabase>(location));
}

}  // namespace orderbase::mysql
