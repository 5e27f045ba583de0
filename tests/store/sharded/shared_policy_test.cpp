#include "store/sharded/fixture.h"
#include "store/sharded/open.h"
#include "store/sharded/tables/policy_table.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

class SharedPolicy : public ShardedTest {
 protected:
  static Rule floor_rule() { return {.name = "wallets", .prefix = "w", .min_balance = Decimal()}; }

  // Returns what becomes of an overdraft in each shard.
  Lines overdrafts() {
    Lines effects;
    for (Shard shard = 0; shard < shards.size(); ++shard)
      effects.push_back(effect_of(create({.buyer = name_in(shard, "w"), .status = "paid"})));
    return effects;
  }

  // Commits a change, as a server would that dies right afterwards.
  void begin_change(const PolicyChange& change) {
    Heads heads(*engine);
    PolicyTable(shards, heads).commit(change, now());
  }

  const Lines all_refused = Lines(3, "insufficient_funds");
  const Lines all_created = Lines(3, "created");
};

TEST_F(SharedPolicy, AChangeThroughOneServerBindsAnotherAtOnce) {
  const std::unique_ptr<Store> other = other_server();
  EXPECT_EQ(overdrafts(), all_created);
  must(other->change_policy(floor_rule()));
  EXPECT_EQ(overdrafts(), all_refused);
  must(other->change_policy(DeleteRule{"wallets"}));
  EXPECT_EQ(must(store().policy())->rules().size(), 0U);
  EXPECT_EQ(overdrafts(), all_created);
}

TEST_F(SharedPolicy, BooksCloseOnlyOnceEarlierPostingsHaveArrived) {
  put(create({.status = "paid", .created_at = 5}));
  ASSERT_EQ(balances("shop"), Lines{});
  must(other_server()->change_policy(CloseBooks{10}));
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"});
  EXPECT_EQ(effect_of(create({.status = "paid", .created_at = 5})), "period_closed");
}

TEST_F(SharedPolicy, ABatchStaysInOrderUnderARuleThatItsServerHasNotSeen) {
  const std::string bank = name_in(0, "bank");
  const std::string wallet = name_in(1, "w");
  const OrderId top_up = put(create({.buyer = bank, .seller = wallet})).id;
  const OrderId purchase = put(create({.buyer = wallet})).id;
  must(other_server()->change_policy(floor_rule()));
  const CreateOrder spend = create({.buyer = wallet, .status = "paid"});
  const Batch batch{{spend, PatchOrder{.id = top_up, .status = "paid"},
                     PatchOrder{.id = purchase, .status = "paid"}, spend,
                     create({.buyer = bank, .seller = wallet, .status = "paid"})}};
  EXPECT_EQ(describe(must(store().write_and_wait(batch))),
            (Lines{"insufficient_funds", "updated", "updated", "insufficient_funds", "created"}));
}

TEST_F(SharedPolicy, TheNextChangeFinishesOneThatWasInterrupted) {
  begin_change(floor_rule());
  ASSERT_EQ(overdrafts(), (Lines{"insufficient_funds", "created", "created"}));
  EXPECT_EQ(code_of(store().change_policy(DeleteRule{"unknown"})), "not_found");
  EXPECT_EQ(overdrafts(), all_refused);
}

TEST_F(SharedPolicy, AConcurrentServerFinishesAnInterruptedChangeByItself) {
  const std::unique_ptr<Store> server = must(open_store(open_engine(opening()), nullptr, {}));
  begin_change(floor_rule());
  EXPECT_TRUE(eventually([this] { return overdrafts() == all_refused; }));
}

TEST_F(SharedPolicy, AShardThatWasRestoredGetsTheRulesBack) {
  must(store().change_policy(floor_rule()));
  edit(0, [](Transaction& open) {
    open.erase(kRelay, {"policy"});
    open.head().policy_revision = 0;
  });
  EXPECT_EQ(must(store().change_policy(CloseBooks{10}))->rules().size(), 1U);
  EXPECT_EQ(overdrafts(), all_refused);
}

TEST_F(SharedPolicy, ADamagedCopyStopsItsShardsWritesUntilARepair) {
  must(store().change_policy(floor_rule()));
  edit(1, [](Transaction& open) { open.put(kRelay, {"policy", "{"}); });
  reopen();
  EXPECT_TRUE(mentions(send(create({.buyer = name_in(1, "w")})), "rules cannot be read"));
  EXPECT_EQ(must(store().verify({})).differences, 1U);
  EXPECT_EQ(must(store().verify({}, {.repairs = true})).repaired, 1U);
  reopen();
  EXPECT_EQ(effect_of(create({.buyer = name_in(1, "w"), .status = "paid"})), "insufficient_funds");
}

}  // namespace
}  // namespace orderbase::sharded
