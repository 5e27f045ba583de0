#include <map>
#include <set>

#include "store/sharded/fixture.h"
#include "store/sharded/relay/relay.h"
#include "store/sharded/relay/relay_marks.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

class Retention : public ShardedTest {
 protected:
  // Each commit is one row of the journal.
  void commit_orders(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) put(create({.status = "paid"}));
  }

  // Also stores the marks of shards that received nothing, as a running relay does within seconds.
  void relay() {
    settle();
    std::vector<JournalMark> marks(shards.size());
    for (Shard shard = 0; shard < shards.size(); ++shard)
      marks[shard] = engine->write(shard)->head().last_change;
    for (Shard shard = 0; shard < shards.size(); ++shard)
      edit(shard, [&](Transaction& open) { write_relay_marks(open, marks); });
  }

  std::string present() { return must(store().changes("now", 1)).next_cursor; }
  Rows journal() const { return rows_of(home, kChanges); }

  Shard home = shards.of_name("ann");
};

TEST_F(Retention, KeepsWhatIsYoungOrNotYetRelayed) {
  commit_orders(5);
  trim_journals(shards, 0);
  EXPECT_EQ(journal().size(), 5U);
  relay();
  trim_journals(shards, 3'600'000);
  EXPECT_EQ(journal().size(), 5U);
  commit_orders(2);
  trim_journals(shards, 0);
  EXPECT_EQ(journal().size(), 3U);
  settle();
  EXPECT_EQ(balances("shop"), Lines{"GBP 70.00"});
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(Retention, OnlyACursorThatLacksAnErasedChangeExpires) {
  const std::string at_none = present();
  commit_orders(1);
  const std::string behind = present();
  commit_orders(2);
  const std::string caught_up = present();
  relay();
  trim_journals(shards, 0);
  commit_orders(1);
  for (const std::string& cursor : {at_none, behind})
    EXPECT_EQ(fault_of(store().changes(cursor, 10)), "cursor_expired cursor");
  EXPECT_EQ(changes_since(caught_up).size(), 1U);
}

TEST_F(Retention, AFeedFromTheStartGivesEveryOrderAndWhatChangesMeanwhile) {
  std::set<OrderId> all;
  for (int i = 0; i < 20; ++i) all.insert(put(create({.buyer = std::to_string(i)})).id);
  relay();
  trim_journals(shards, 0);
  const ChangePage first = must(store().changes("", 3));
  const OrderId changed = first.orders.at(0).id;
  put(PatchOrder{.id = changed, .status = "paid"});
  all.insert(put(create({.buyer = first.orders.at(0).buyer})).id);

  std::map<OrderId, std::uint32_t> versions;
  for (const Order& order : first.orders) versions[order.id] = order.version();
  for (const Order& order : changes_since(first.next_cursor, 3))
    versions[order.id] = order.version();
  EXPECT_EQ(versions.size(), all.size());
  for (const OrderId id : all) EXPECT_EQ(versions[id], id == changed ? 2U : 1U);
}

TEST_F(Retention, AnIncrementalCheckWhoseChangesAreGoneChecksEverything) {
  commit_orders(2);
  EXPECT_EQ(must(store().verify({})).orders, 2U);
  commit_orders(3);
  relay();
  trim_journals(shards, 0);
  EXPECT_EQ(must(store().verify({}, {VerifyKind::kIncremental})).orders, 5U);
  commit_orders(1);
  EXPECT_EQ(must(store().verify({}, {VerifyKind::kIncremental})).orders, 1U);
}

TEST_F(Retention, AChangeThatWasDeletedIsNotPassedOver) {
  const std::string before = present();
  commit_orders(3);
  const Key middle = kChanges.key_of(journal().at(1));
  edit(home, [&](Transaction& open) { open.erase(kChanges, middle); });
  EXPECT_EQ(fault_of(store().changes(before, 10)), "cursor_expired cursor");
  EXPECT_EQ(changes_since("").size(), 3U);
  settle();
  EXPECT_TRUE(mentions(store().balances("shop", std::nullopt), "verify --repair"));
  must(store().rebuild(std::nullopt, {}));
  EXPECT_EQ(balances("shop"), Lines{"GBP 30.00"});
}

TEST_F(Retention, AShardThatGoesBackToBeforeTheErasedChangesNeedsARepair) {
  commit_orders(3);
  relay();
  trim_journals(shards, 0);
  edit(shards.of_name("shop"), [](Transaction& open) { open.erase(kRelay, {"delivered"}); });
  settle();
  EXPECT_TRUE(mentions(store().balances("shop", std::nullopt), "verify --repair"));
  EXPECT_EQ(must(store().verify({}, {.repairs = true})).repaired, 1U);
  EXPECT_EQ(balances("shop"), Lines{"GBP 30.00"});
  EXPECT_EQ(differences(), Lines{});
}

}  // namespace
}  // namespace orderbase::sharded
