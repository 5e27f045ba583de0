// What a shared log does when its database is damaged, changed or fails. Run by log_servers.py.

#include <chrono>
#include <future>
#include <optional>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "replication/log_fixture.h"
#include "store/mongodb/connection.h"
#include "store/mongodb/open.h"
#include "store/mysql/connection.h"
#include "store/mysql/open.h"

namespace orderbase::replication {
namespace {

using mongodb::Bson;
using mongodb::BsonArray;

constexpr std::size_t kSplitBytes = 4'500'000;
constexpr std::uint64_t kPartsOfSplit = 9;

// Changes the tables as an administrator.
class DatabaseLogTest : public LogFixture {
 protected:
  DatabaseLogTest() {
    const std::string url = with_schema(GetParam().admin_url);
    if (url.starts_with("mongodb")) {
      cluster_.emplace(must(mongodb::Location::parse(url, "url")));
    } else {
      sql_.emplace(must(mysql::Location::parse(url, "url")), std::chrono::seconds(60));
    }
  }

  // Runs whichever suits the engine. The statement has {0} for the schema.
  void change(std::string_view statement, const Bson& command) {
    if (sql_) return sql_->run(fmt::format(fmt::runtime(statement), schema_));
    mongodb::Connection(*cluster_).run(command);
  }

  void change_entry(std::uint64_t position, std::string_view field, std::string_view bytes) {
    change(fmt::format("UPDATE {{0}}.log_entries SET {} = '{}' WHERE position = {}", field, bytes,
                       position),
           setting("log_entries", Bson("_id", position), Bson(field, mongodb::binary(bytes))));
  }

  void delete_entries(std::uint64_t from, std::uint64_t through) {
    change(fmt::format("DELETE FROM {{0}}.log_entries WHERE position BETWEEN {} AND {}", from,
                       through),
           deleting("log_entries", Bson("_id", Bson("$gte", from, "$lte", through))));
  }

  void drop(std::string_view table) {
    change(fmt::format("DROP TABLE {{0}}.{}", table),
           Bson("drop", table, "writeConcern", mongodb::majority()));
  }

  std::uint64_t rows_in(std::string_view table) {
    if (sql_) return sql_->number_of(fmt::format("SELECT COUNT(*) FROM {}.{}", schema_, table));
    const Bson count("count", table, "query", Bson("changes", Bson("$exists", true)));
    return mongodb::Connection(*cluster_).run(count)["n"].number();
  }

  std::uint64_t tables() {
    if (!sql_) {
      const Bson reply = mongodb::Connection(*cluster_).run(Bson("listCollections", 1));
      return reply["cursor"]["firstBatch"].items().size();
    }
    return sql_->number_of(fmt::format(
        "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = _utf8mb4'{}'",
        schema_));
  }

  static Bson setting(std::string_view collection, const Bson& filter, const Bson& fields) {
    return {"update",       collection,
            "updates",      BsonArray::of(Bson("q", filter, "u", Bson("$set", fields))),
            "writeConcern", mongodb::majority()};
  }

  static Bson deleting(std::string_view collection, const Bson& filter) {
    return {"delete",       collection,
            "deletes",      BsonArray::of(Bson("q", filter, "limit", 0)),
            "writeConcern", mongodb::majority()};
  }

  std::optional<mysql::Connection> sql_;
  std::optional<mongodb::Cluster> cluster_;
};

using MysqlLogTest = DatabaseLogTest;
using MongodbLogTest = DatabaseLogTest;
INSTANTIATE_TEST_SUITE_P(Logs, DatabaseLogTest, testing::ValuesIn(log_databases()), name_of_kind);
INSTANTIATE_TEST_SUITE_P(Logs, MysqlLogTest, testing::ValuesIn(log_databases("mysql_binlog")),
                         name_of_kind);
INSTANTIATE_TEST_SUITE_P(Logs, MongodbLogTest, testing::ValuesIn(log_databases("mongodb")),
                         name_of_kind);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(DatabaseLogTest);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(MysqlLogTest);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(MongodbLogTest);

TEST_P(DatabaseLogTest, NamesTheDamagedPosition) {
  fill({10, 10, 10, kSplitBytes, 10, 10, 10});
  change_entry(2, "changes", "other");
  change_entry(3, "head", "other");
  change("DELETE FROM {0}.log_parts WHERE part = 3", deleting("log_parts", Bson("_id.part", 3)));
  delete_entries(5, 5);
  EXPECT_EQ(must(log_->read(1, 1000)).size(), 1U);
  for (const std::uint64_t position : {2, 3, 4, 5})
    EXPECT_TRUE(mentions(log_->read(position, 1000), fmt::format("position {}", position)));
  EXPECT_TRUE(mentions(log_->read_head(3), "position 3"));
  EXPECT_EQ(must(log_->read(6, 1000)).size(), 2U);
  change_entry(7, "head", "");
  EXPECT_TRUE(mentions(log_->inspect(), "position 7"));
}

TEST_P(DatabaseLogTest, RefusesANewerFormat) {
  const std::vector<Entry> entries = fill({10});
  change(
      "UPDATE {0}.log_identity SET format = format + 1; "
      "ALTER TABLE {0}.log_identity DROP COLUMN seed",
      setting("log_identity", Bson(), Bson("format", kLogFormat + 1)));
  EXPECT_THAT(
      (Lines{code_of(log_->announce({.id = 1})), code_of(log_->identity()),
             code_of(log_->create(identity_)),
             code_of(log_->append(test_entry(entries[0].head, 1))), code_of(log_->read(2, 100)),
             code_of(log_->read_head(1)), code_of(log_->rewrite(entries[0], entries[0].checksum())),
             code_of(log_->inspect()), code_of(log_->forget(1, 1)), code_of(log_->trim(1)),
             code_of(log_->delete_trimmed())}),
      testing::Each("unsupported"));
  EXPECT_EQ(rows_in("log_entries"), 1U);
}

TEST_P(DatabaseLogTest, KeepsNoPartThatNoEntryNames) {
  const std::vector<Entry> entries = fill({kSplitBytes, kSplitBytes, kSplitBytes});
  EXPECT_TRUE(must(log_->rewrite(with_other_changes(entries[0], 5), entries[0].checksum())));
  EXPECT_TRUE(must(log_->append(entries[0])));
  EXPECT_EQ(rows_in("log_parts"), 1 + 2 * kPartsOfSplit);

  // This is what a leader leaves if it dies before it writes the row.
  delete_entries(3, 3);
  Entry fence = test_entry(entries[1].head, 10, 1);
  fence.head.epoch = fence.head.position;
  EXPECT_TRUE(must(log_->append(fence)));
  EXPECT_EQ(rows_in("log_parts"), 1 + kPartsOfSplit);

  must(log_->trim(3));
  delete_all_trimmed();
  EXPECT_EQ(rows_in("log_parts"), 0U);
}

TEST_P(DatabaseLogTest, DeletesTrimmedEntriesAFewAtATime) {
  const std::vector<Entry> entries = fill(std::vector<std::size_t>(12, 500'000));
  must(log_->trim(12));
  EXPECT_EQ(rows_in("log_entries"), 12U);
  EXPECT_TRUE(must(log_->delete_trimmed()));
  EXPECT_THAT(rows_in("log_entries"), testing::AllOf(testing::Gt(1U), testing::Lt(12U)));
  delete_all_trimmed();
  EXPECT_EQ(rows_in("log_entries"), 1U);
  EXPECT_TRUE(holds({entries.back()}));
}

// To the statement, this looks like a deletion between its check and its insertion.
TEST_P(DatabaseLogTest, RefusesADeletedPositionEvenIfItsPredecessorIsLeft) {
  const std::vector<Entry> entries = fill({10, 10, 10});
  must(log_->trim(3));
  change("DO 0", setting("log_entries", Bson("_id", 0), Bson("deleted_through", 2)));
  delete_entries(2, 2);
  EXPECT_FALSE(must(log_->append(test_entry(entries[0].head, 10, 1))));
  EXPECT_EQ(rows_in("log_entries"), 2U);
}

TEST_P(DatabaseLogTest, TakesLostEntriesBackInOrder) {
  const std::vector<Entry> entries = fill({10, kSplitBytes, 10});
  delete_entries(2, 3);
  EXPECT_FALSE(must(log_->append(entries[2])));
  EXPECT_EQ(must(log_->inspect()).last, entries[0].head);
  EXPECT_TRUE(must(log_->append(entries[1])));
  EXPECT_TRUE(must(log_->append(entries[2])));
  EXPECT_TRUE(holds(entries));
}

TEST_P(DatabaseLogTest, NeverCreatesADroppedTableByItself) {
  const Entry next = test_entry(fill({10}).back().head, 10);
  must(log_->announce({.id = 1}));
  drop("log_members");
  drop("log_entries");
  for (const auto& log : {log_, open()}) {
    EXPECT_EQ(must(log->create(identity_)), identity_);
    EXPECT_TRUE(mentions(log->announce({.id = 1, .beat = 1}), "log_members"));
    EXPECT_TRUE(mentions(log->append(next), "log_entries"));
    EXPECT_TRUE(mentions(log->read(2, 100), "log_entries"));
  }
  EXPECT_EQ(tables(), 2U);
}

TEST_P(DatabaseLogTest, CanBeCreatedAgainOnceItsDatabaseIsDropped) {
  const Entry next = test_entry(fill({10}).back().head, 10);
  change("DROP DATABASE {0}", Bson("dropDatabase", 1));
  EXPECT_EQ(code_of(log_->append(next)), "unavailable");
  EXPECT_TRUE(mentions(log_->announce({.id = 1}), "has been dropped"));
  EXPECT_EQ(must(log_->identity()), std::nullopt);
  EXPECT_EQ(tables(), 0U);
  must(open()->create({.id = 7}));
  EXPECT_EQ(must(log_->announce({.id = 1})).id, 7U);
  EXPECT_FALSE(must(log_->append(next)));
}

TEST_P(DatabaseLogTest, GivesOldEntriesNoNewIdentity) {
  fill({10});
  drop("log_identity");
  EXPECT_TRUE(mentions(log_->create({.id = 7}), "nothing in log_identity"));
  EXPECT_EQ(must(log_->identity()), std::nullopt);
}

TEST_P(DatabaseLogTest, SharesItsSchemaWithAShardedStore) {
  if (GetParam().name == "mysql_unusual") GTEST_SKIP() << "its packets are too small for a store";
  const std::string url = with_schema(GetParam().admin_url);
  const auto store_id = [&] {
    if (cluster_) return must(mongodb::open_engine({.url = url, .shards = 1}))->store_id();
    const mysql::Options options{.locations = {must(mysql::Location::parse(url, "url"))},
                                 .shards = 1};
    return must(mysql::open_engine(options))->store_id();
  };
  const std::vector<Entry> entries = fill({10});
  const std::uint64_t created = store_id();
  EXPECT_TRUE(holds(entries));
  for (const char* table : {"log_identity", "log_entries", "log_parts", "log_members"}) drop(table);
  EXPECT_EQ(must(log_->identity()), std::nullopt);
  EXPECT_TRUE(holds(fill({10, 10})));
  EXPECT_EQ(store_id(), created);
}

TEST_P(MysqlLogTest, FailsWhileItsDatabaseIsReadOnlyOrUnsafe) {
  const Entry next = test_entry(fill({10}).back().head, 10);
  sql_->run("SET GLOBAL read_only = 1");
  EXPECT_EQ(code_of(log_->announce({.id = 1})), "unavailable");
  EXPECT_TRUE(mentions(log_->append(next), "read-only"));
  sql_->run("SET GLOBAL read_only = 0, GLOBAL sync_binlog = 0");
  EXPECT_TRUE(mentions(log_->append(next), "sync_binlog"));
  sql_->run("SET GLOBAL sync_binlog = 1");
  EXPECT_TRUE(must(log_->append(next)));
}

TEST_P(MysqlLogTest, ConnectsAgainAfterAtMostOneError) {
  const Entry next = test_entry(fill({10}).back().head, 10);
  for (const auto& row :
       sql_->texts_of("SELECT id FROM information_schema.processlist WHERE user = _utf8mb4'shop'"))
    sql_->run("KILL " + row[0]);
  static_cast<void>(log_->inspect());
  EXPECT_TRUE(must(log_->append(next)));
}

TEST_P(MysqlLogTest, AConcurrentAppendThatWaitsHoldsUpNoAnnouncement) {
  const Entry next = test_entry(fill({10}).back().head, 10);
  sql_->run(fmt::format("BEGIN; SELECT tag FROM {}.log_entries FOR UPDATE", schema_));
  auto appended = std::async(std::launch::async, [&] { return log_->append(next); });
  EXPECT_TRUE(eventually([this] {
    const auto waits = sql_->texts_of("SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'");
    return waits.at(0).at(1) != "0";
  }));
  EXPECT_EQ(must(log_->announce({.id = 1})).last.position, 1U);
  sql_->run("COMMIT");
  EXPECT_TRUE(must(appended.get()));
}

// With no replica, a commit is visible and never becomes durable.
TEST_P(MysqlLogTest, ARepeatWaitsForTheReplica) {
  const Entry next = test_entry(fill({10}).back().head, 10);
  const bool is_mariadb = sql_->number_of("SELECT 0 /*M!100600 + 1 */") == 1;
  const std::string_view role = is_mariadb ? "master" : "source";
  const std::shared_ptr<SharedLog> impatient = open("?timeout=3s");
  sql_->run(fmt::format("SET GLOBAL rpl_semi_sync_{}_enabled = 1", role));
  EXPECT_TRUE(mentions(impatient->append(next), "no answer"));
  EXPECT_EQ(rows_in("log_entries"), 2U);
  EXPECT_TRUE(mentions(impatient->append(next), "no answer"));
  sql_->run(fmt::format("SET GLOBAL rpl_semi_sync_{}_enabled = 0", role));
  EXPECT_TRUE(must(impatient->append(next)));
}

TEST_P(MongodbLogTest, ShowsAndConfirmsNothingBeforeAMajorityHasIt) {
  const Entry next = test_entry(fill({10}).back().head, 10);
  const auto hold_majority_back = [this](std::string_view mode) {
    mongodb::Connection(*cluster_).run(
        Bson("configureFailPoint", "disableSnapshotting", "mode", mode), "admin");
  };
  const std::shared_ptr<SharedLog> impatient = open("&socketTimeoutMS=1000");
  ASSERT_TRUE(eventually([&] { return impatient->read(1, 1).has_value(); }));
  hold_majority_back("alwaysOn");
  EXPECT_EQ(code_of(impatient->append(next)), "unavailable");
  EXPECT_TRUE(eventually([this] { return rows_in("log_entries") == 2; }));
  EXPECT_EQ(code_of(impatient->append(next)), "unavailable");
  const Result<std::vector<Entry>> read = log_->read(2, 100);
  EXPECT_TRUE(!read || read->empty());
  hold_majority_back("off");
  must(log_->announce({.id = 1}));
  EXPECT_TRUE(must(log_->append(next)));
}

TEST_P(MongodbLogTest, GoesOnAfterAnElection) {
  std::vector<Entry> entries = fill({10});
  entries.push_back(test_entry(entries.back().head, 10));
  mongodb::Connection(*cluster_).run(Bson("replSetStepDown", 1, "force", true), "admin");
  EXPECT_TRUE(eventually([&] { return log_->append(entries.back()).value_or(false); }));
  EXPECT_EQ(must(log_->announce({.id = 1})).last, entries.back().head);
  EXPECT_TRUE(holds(entries));
}

}  // namespace
}  // namespace orderbase::replication
