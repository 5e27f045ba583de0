#include "store/mysql/schemas.h"

#include <array>
#include <map>

#include <fmt/format.h>

#include "base/text.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::mysql {
namespace {

constexpr std::size_t kShardDigits = 4;
constexpr auto kSuffixes = std::to_array<std::string_view>({"", "_arriving", "_leaving", "_left"});

// The head is created last, so a schema that has it is complete.
std::vector<const Table*> all_tables() {
  std::vector<const Table*> all = sharded::tables();
  all.insert(all.end(), {&kTouched, &kHead});
  return all;
}

}  // namespace

// A server of format 1 reads the head with `SELECT h.*, UTC_TIMESTAMP(3)`, and expects the time
// after `moving_until`. With a number there, each of its transactions fails at its first statement.
// It then connects again, and finds the new format.
const Table kHead{"head",
                  1,
                  {{"id", ColumnType::kNumber},
                   {"position", ColumnType::kNumber},
                   {"at", ColumnType::kTime},
                   {"sequence", ColumnType::kNumber},
                   {"commits", ColumnType::kNumber},
                   {"move_id", ColumnType::kNumber},
                   {"moving_until", ColumnType::kTime},
                   {"policy_revision", ColumnType::kNumber, /*is_optional=*/true},
                   {"next_due", ColumnType::kNumber, /*is_optional=*/true}}};

const Table kTouched{
    "touched",
    2,
    {{"commit", ColumnType::kNumber}, {"part", ColumnType::kNumber}, {"keys", ColumnType::kText}}};

sharded::Head head_in(const Row& row) {
  using sharded::number_in;
  return {
      {static_cast<Timestamp>(number_in(row[HeadCell::kAt])), number_in(row[HeadCell::kPosition])},
      number_in(row[HeadCell::kSequence]),
      number_in(row[HeadCell::kPolicyRevision]),
      number_in(row[HeadCell::kNextDue])};
}

std::string head_query(std::string_view schema) {
  return fmt::format(
      "SELECT id, position, at, sequence, commits, move_id, moving_until, policy_revision, "
      "next_due, "
      "UTC_TIMESTAMP(3) FROM {} WHERE id = 1",
      qualified(schema, kHead.name));
}

std::span<const Column> head_query_columns() {
  static const std::vector<Column> columns = [] {
    std::vector<Column> all = kHead.columns;
    all.push_back({"now", ColumnType::kTime});
    return all;
  }();
  return columns;
}

std::string Schemas::name_of(std::string_view name, Shard shard, MoveStage stage) {
  return fmt::format("{}_{:0{}}{}", name, shard, kShardDigits,
                     kSuffixes.at(static_cast<std::size_t>(stage)));
}

std::set<std::pair<Shard, MoveStage>> Schemas::list() const {
  std::set<std::pair<Shard, MoveStage>> found;
  for (const auto& row : connection_->texts_of(fmt::format(
           "SELECT table_schema FROM information_schema.tables WHERE table_name = _utf8mb4'head' "
           "AND table_schema LIKE _utf8mb4'{}_%'",
           name_))) {
    const std::string& schema = row.front();
    const auto shard = parse_unsigned(schema.substr(name_.size() + 1, kShardDigits));
    for (const MoveStage stage :
         {MoveStage::kLive, MoveStage::kArriving, MoveStage::kLeaving, MoveStage::kLeft}) {
      if (shard && schema == name_of(name_, *shard, stage)) found.emplace(*shard, stage);
    }
  }
  return found;
}

std::optional<Row> Schemas::head_of(Shard shard, MoveStage stage) const try {
  Script head = script(shard, stage);
  Rows rows;
  head.add_query(head_query(head.schema()), head_query_columns(), rows);
  head.run();
  return rows.empty() ? std::nullopt : std::optional(rows.front());
} catch (const StatementFailure& failure) {
  if (failure.cause() != FailureCause::kNoSuchTable) throw;
  return std::nullopt;
}

void Schemas::create(Shard shard, MoveStage stage) const {
  Script creation = script(shard, stage);
  creation.add(fmt::format("CREATE DATABASE IF NOT EXISTS `{}`", creation.schema()));
  for (const Table* table : all_tables()) creation.create(*table);
  creation.run();
}

void Schemas::upgrade(Shard shard, MoveStage stage) const {
  create(shard, stage);
  Script change = script(shard, stage);
  std::map<std::string, std::set<std::string, std::less<>>> columns;
  for (const auto& row : connection_->texts_of(
           fmt::format("SELECT table_name, column_name FROM information_schema.columns "
                       "WHERE table_schema = _utf8mb4'{}'",
                       change.schema())))
    columns[row[0]].insert(row[1]);
  // The head goes first, which stops the shard's older writers.
  std::vector<const Table*> all = all_tables();
  std::reverse(all.begin(), all.end());
  for (const Table* table : all) {
    sharded::with_retries([&] {
      change.add_columns(*table, columns[std::string(table->name)]);
      change.run();
    });
  }
  // An interrupted move's log has the old keys. The next move compares all rows anyway.
  connection_->run("DELETE FROM " + qualified(change.schema(), kTouched.name));
}

void Schemas::rename(Shard shard, MoveStage from, MoveStage to) const {
  std::vector<std::string> moves;
  for (const Table* table : all_tables()) {
    moves.push_back(fmt::format("{} TO {}", qualified(name_of(name_, shard, from), table->name),
                                qualified(name_of(name_, shard, to), table->name)));
  }
  connection_->run(fmt::format("CREATE DATABASE IF NOT EXISTS `{}`; RENAME TABLE {}",
                               name_of(name_, shard, to), fmt::join(moves, ", ")));
}

void Schemas::drop(Shard shard, MoveStage stage) const {
  const std::string schema = name_of(name_, shard, stage);
  std::vector<std::string> names;
  for (const Table* table : all_tables()) names.push_back(qualified(schema, table->name));
  connection_->run(fmt::format("DROP TABLE IF EXISTS {}", fmt::join(names, ", ")));
  drop_if_empty(shard, stage);
}

void Schemas::drop_if_empty(Shard shard, MoveStage stage) const {
  const std::string schema = name_of(name_, shard, stage);
  const std::uint64_t others = connection_->number_of(fmt::format(
      "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = _utf8mb4'{}'", schema));
  if (others == 0) connection_->run(fmt::format("DROP DATABASE IF EXISTS `{}`", schema));
}

}  // namespace orderbase::mysql
