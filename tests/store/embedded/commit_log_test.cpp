// Tests that all primary data passes through kv::CommitLog, by building a second folder from
// nothing but the batches that pass there.

#include "kv/commit_log.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <mutex>
#include <set>

#include <gtest/gtest.h>

#include "counters/counters.h"
#include "counters/embedded/keys.h"
#include "counters/embedded/open.h"
#include "kv/local_writer.h"
#include "store/embedded/keys.h"
#include "store/harness/driver.h"

namespace orderbase::embedded {
namespace {

class CopyingLog final : public kv::CommitLog {
 public:
  CopyingLog(kv::CommitLog& original, kv::CommitLog& copy) : original_(original), copy_(copy) {}

  void commit(const kv::WriteBatch& batch) override {
    const std::scoped_lock lock(mutex_);
    original_.commit(batch);
    copy_.commit(batch);
  }

 private:
  kv::CommitLog& original_;
  kv::CommitLog& copy_;
  std::mutex mutex_;
};

class CommitLogCopy : public testing::Test {
 protected:
  void SetUp() override {
    copy_db = must(kv::Database::open({.folder = copy.opening().folder}));
    const auto wrap = [this](kv::CommitLog& on_disk) {
      return std::make_shared<CopyingLog>(on_disk, copy_db->commit_log());
    };
    original_db =
        must(kv::Database::open({.folder = original.opening().folder, .wrap_commit_log = wrap}));
    // A batch refers to families by number, so both folders must create them in the same order.
    primary_families(*copy_db);
    primary_families(*original_db);
  }

  void TearDown() override {
    original.close();
    copy.close();
    original_db.reset();
    copy_db.reset();
  }

  static StoreKind store_on(const std::shared_ptr<kv::Database>* db) {
    return {"given database",
            [db](const Opening& opening) { return open_store(tiny_options(opening), *db); }};
  }

  static counters::Counters counters_on(const std::shared_ptr<kv::Database>& db) {
    return {must(counters::embedded::open_engine(db, {})), {.cleaning_interval = std::nullopt}};
  }

  static std::array<kv::Family, 4> primary_families(kv::Database& db) {
    return {db.family(kv::Usage::kSmall, kStateFamily),
            db.family(kv::Usage::kSequential, kLogFamily),
            db.family(kv::Usage::kRandom, kReceiptFamily),
            db.family(kv::Usage::kSmall, counters::embedded::kJournalFamily)};
  }

  bool original_has_key(std::string_view prefix) {
    const kv::Family state = original_db->family(kv::Usage::kSmall, kStateFamily);
    return original_db->scan(state, kv::Range::with_prefix(prefix)).valid();
  }

  // Returns a feed cursor from before the writes.
  std::string make_every_kind_of_write() {
    Store& store = original.store();
    std::string cursor = must(store.changes(ChangeFeed::kFromNow, 1)).next_cursor;
    const OrderId erased = original.put(create({.detail = R"({"secret":1})"})).id;
    const Command paid = create({.status = "paid", .items = one_item("mug", "2")});
    original.put_all(std::vector<Command>(50, paid));
    original.put(EraseOrder{erased});
    must(store.change_meta(std::array{MetaChange{"t/1", "value"}}));
    must(store.change_policy(Rule{.name = "cents", .prefix = "", .decimals = 2}));
    must(store.write_and_wait(batch_with_ref("basket", {create()})));

    counters::Counters counting = counters_on(original_db);
    must(counting.write_and_wait(counters::AddIncrements{{{"views"}}}));
    must(counting.write_and_wait(counters::ChangeMembers{"top", {counters::MemberChange{"ann"}}}));

    must(counting.clean());
    must(store.rebuild(std::nullopt, {}));
    must(store.verify({}));
    EXPECT_TRUE(eventually(
        [this] { return !original_has_key(kErasingPrefix) && !original_has_key(kErasedPrefix); }));
    return cursor;
  }

  // The keys of the primary families that only one folder has, or whose values differ. Numbered
  // keys are given as their prefix.
  std::set<std::string> differing_keys() {
    using Rows = std::set<std::pair<std::string, std::string>>;
    const auto rows_of = [](kv::Database& db, std::size_t index) {
      const kv::Family family = primary_families(db).at(index);
      Rows rows;
      for (kv::Cursor at = db.scan(family, {}); at.valid(); at.next()) {
        // A cursor also finds keys in a deleted range, and get() does not.
        if (db.get(family, at.key())) rows.emplace(at.key(), at.value());
      }
      return rows;
    };
    Rows differing;
    for (std::size_t family = 0; family < 4; ++family) {
      std::ranges::set_symmetric_difference(rows_of(*original_db, family),
                                            rows_of(*copy_db, family),
                                            std::inserter(differing, differing.end()));
    }
    std::set<std::string> keys;
    for (const auto& row : differing) {
      std::string_view key = row.first;
      for (const std::string_view prefix : {kErasedPrefix, counters::embedded::kJournalPrefix})
        if (key.starts_with(prefix)) key = prefix;
      keys.emplace(key);
    }
    return keys;
  }

  std::shared_ptr<kv::Database> original_db;
  std::shared_ptr<kv::Database> copy_db;
  Driver original{store_on(&original_db)};
  Driver copy{store_on(&copy_db)};
};

TEST_F(CommitLogCopy, HasEveryWriteAndNoneOfTheHousekeeping) {
  const std::string cursor = make_every_kind_of_write();
  // The original has compacted its erasure, rebuilt and verified its index, and trimmed its
  // journal.
  EXPECT_EQ(differing_keys(), (std::set<std::string>{"erased", "generation", "verified", "j"}));

  EXPECT_EQ(copy.changes_since(cursor).size(), 53U);
  EXPECT_EQ(describe(copy.changes_since(cursor)), describe(original.changes_since(cursor)));
  EXPECT_EQ(copy.balances("shop"), Lines{"GBP 500.00"});
  EXPECT_EQ(copy.differences(), Lines{});
  EXPECT_EQ(must(copy.store().read_meta({.prefix = "t/"})).entries.at(0).value, "value");
  EXPECT_EQ(copy.effect_of(create({.amount = "0.001"})), "too_many_decimals");
  EXPECT_EQ(describe(must(copy.store().write_and_wait(batch_with_ref("basket", {create()})))),
            Lines{"unchanged"});
  counters::Counters counting = counters_on(copy_db);
  EXPECT_EQ(must(counting.total("views", "")), 1);
  EXPECT_EQ(must(counting.page({"top"})).total, 1U);
}

TEST_F(CommitLogCopy, PrimaryFamiliesCannotBeIngestedIntoOrDropped) {
  const kv::LocalWriter local = original_db->local();
  for (const kv::Family& family : primary_families(*original_db))
    EXPECT_THROW(local.new_sorted_file(family), std::logic_error);
  EXPECT_THROW(local.drop_family(kv::Usage::kSequential, kLogFamily), std::logic_error);
}

}  // namespace
}  // namespace orderbase::embedded
