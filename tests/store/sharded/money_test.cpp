// Legs, holds, tags, expiry and guards, with a relay that lags or repeats itself.

#include "orders/limits.h"
#include "store/expiry.h"
#include "store/sharded/fixture.h"
#include "store/sharded/relay/relay_applier.h"
#include "store/sharded/relay/relay_marks.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

class ShardedMoney : public ShardedTest {
 protected:
  ShardedMoney() : ShardedTest(kTinyShape) {}

  static LegRequest leg(std::string name, std::string from, std::string to) {
    return {std::move(name), std::move(from), std::move(to), "PTS", decimal("2.5")};
  }

  // Delivers one change again with the state that it stored, as an applier would that read the
  // journal between `before` and `after`, and has stalled since.
  void deliver_late(const Order& order, const LastChanges& before, const LastChanges& after) {
    const Shard source = shards.of_id(order.id);
    const Shards stale{*engine, nullptr, shards.shape};
    stale.recent_orders->add({{*after.marks[source], std::make_shared<const Order>(order), 1}});
    std::vector<JournalMark> marks(shards.size());
    marks[source] = *before.marks[source];
    const Row later = rows_of(source, kChanges).back();
    edit(source, [&](Transaction& open) { open.erase(kChanges, kChanges.key_of(later)); });
    for (Shard shard = 0; shard < shards.size(); ++shard) {
      edit(shard, [&](Transaction& open) { write_relay_marks(open, marks); });
      EXPECT_EQ(RelayApplier(stale, {shard}).deliver(after).changes, 1U);
    }
    edit(source, [&](Transaction& open) { open.insert(kChanges, later); });
  }

  LastChanges heads_now() const { return Heads(*engine).fetch(); }
};

TEST_F(ShardedMoney, TheBuyersLegsAreThereAtOnceAndOthersAfterTheRelay) {
  put(create({.ref = "r",
              .type = "basket",
              .status = "paid",
              .legs = {{leg("bonus", "club", "ann"), leg("tip", "shop", "club")}}}));
  EXPECT_EQ(balances("ann"), (Lines{"GBP -10.00", "PTS 2.5"}));
  EXPECT_EQ(balances("club"), Lines{});
  settle();
  EXPECT_EQ(describe_fully(entries_all({.party = "club", .limit = 1})),
            (Lines{"1000000 shop PTS 2.5 = 0.0 ref r type basket leg tip",
                   "1000000 ann PTS -2.5 = -2.5 ref r type basket leg bonus"}));
  EXPECT_EQ(balances("shop"), (Lines{"GBP 10.00", "PTS -2.5"}));
  EXPECT_EQ(total({.party = "club"}), 0U);
}

TEST_F(ShardedMoney, DeliveringLegsAndHoldsAgainChangesNothing) {
  const std::vector<OrderId> ids = put_all(
      std::vector<Command>(100, create({.hold = true, .legs = {{leg("stock", "store", "sold")}}})));
  settle();
  EXPECT_EQ(funds("store"), Lines{"store PTS 0 held 250.0"});
  std::vector<Command> captures;
  for (std::size_t i = 0; i < 40; ++i)
    captures.emplace_back(PatchOrder{.id = ids[i], .status = "paid"});
  put_all(captures);
  for (int round = 0; round < 2; ++round) {
    settle();
    EXPECT_EQ(funds("store"), Lines{"store PTS -100.0 held 150.0"});
    edit(shards.of_name("store"), [](Transaction& open) { open.erase(kRelay, {"delivered"}); });
  }
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(ShardedMoney, AnOlderStateThatArrivesLateBringsBackNoTagAndNoHold) {
  const LastChanges before = heads_now();
  const Order open =
      put(create({.hold = true, .legs = {{leg("stock", "store", "sold")}}, .tags = Lines{"old"}}));
  const LastChanges after = heads_now();
  put(PatchOrder{.id = open.id, .status = "cancelled", .tags = Lines{apart_from("old")}});
  settle();
  deliver_late(open, before, after);
  EXPECT_EQ(total({.tag = "old"}), 0U);
  EXPECT_EQ(total({.tag = apart_from("old")}), 1U);
  EXPECT_EQ(funds("store"), Lines{"store PTS 0 held 0.0"});
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(ShardedMoney, AStateThatReplacesAnExpiryReachesEveryPartyAndStays) {
  const Order open = put(create({.hold = true,
                                 .expires_at = kNow,
                                 .legs = {{leg("stock", "store", "sold")}},
                                 .tags = Lines{"sale"}}));
  const LastChanges before = heads_now();
  const Order expired = put(ExpireOrder{open.id});
  const LastChanges after = heads_now();
  settle();
  ASSERT_EQ(put(RestoreOrder{paid_before_expiry(open)}).version(), expired.version());
  settle();
  deliver_late(expired, before, after);
  for (const OrderFilter& filter : {OrderFilter{.seller = "shop"}, OrderFilter{.tag = "sale"}})
    EXPECT_EQ(describe(must(store().counts(filter, CountBy::kStatus))), Lines{"paid 1"});
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"});
  EXPECT_EQ(funds("store"), Lines{"store PTS -2.5 held 0.0"});
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(ShardedMoney, AListByTagLeavesOutWhatHasChangedAndABuyersIsCurrent) {
  const std::vector<OrderId> ids = put_all(std::vector<Command>(4, create({.tags = Lines{"t"}})));
  settle();
  for (const OrderId id : {ids[3], ids[2]}) put(PatchOrder{.id = id, .tags = Lines{}});
  const OrderPage page = must(store().list({.filter = {.tag = "t"}, .limit = 1}));
  EXPECT_EQ(page.orders.at(0).id, ids[1]);
  EXPECT_TRUE(page.has_more);
  EXPECT_EQ(total({.buyer = "ann", .tag = "t"}), 2U);
}

TEST_F(ShardedMoney, ATagThatOnlyWaitsForTheRelayIsNoDifference) {
  const OrderId id = put(create({.seller = "ann", .tags = Lines{"t"}})).id;
  settle();
  put(PatchOrder{.id = id, .tags = Lines{}});
  ASSERT_EQ(rows_of(shards.of_name("t"), kTags).size(), 1U);
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(ShardedMoney, AGuardCountsHoldsFromOtherBuyersOrdersThatAreStillOnTheirWay) {
  const std::string other = apart_from("ann");
  put(create({.buyer = other, .seller = "ann", .symbol = "PTS", .status = "paid"}));
  put(create({.buyer = other, .hold = true, .legs = {{leg("pledge", "ann", "club")}}}));
  const auto spend = [this](const char* amount) {
    return effect_of(
        create({.symbol = "PTS", .amount = amount, .status = "paid", .require_funds = true}));
  };
  EXPECT_EQ(spend("7.51"), "insufficient_funds");
  EXPECT_EQ(spend("7.50"), "created");
}

TEST_F(ShardedMoney, NoOtherPartyIsGuardedWhicheverShardItIsIn) {
  must(store().change_policy(Rule{.name = "stock", .prefix = "mug", .min_balance = Decimal()}));
  for (Shard shard = 0; shard < shards.size(); ++shard) {
    Draft sale{.status = "paid", .legs = {{leg("stock", name_in(shard, "mug"), "sold")}}};
    const Result<Outcome> refused = send(create(sale));
    EXPECT_EQ(code_of(refused), "unsupported");
    EXPECT_TRUE(mentions(refused, "can guard only the buyer's accounts"));
    sale.overrides = true;
    EXPECT_EQ(effect_of(create(sale)), "created");
  }
}

TEST_F(ShardedMoney, AnAtomicBatchTellsBuyersOfOneSlotApart) {
  std::string twin = "0";
  for (int number = 1; slot_of(twin) != slot_of("ann"); ++number) twin = std::to_string(number);
  const OrderId id = put(create({.buyer = twin})).id;
  const Batch batch{{create(), PatchOrder{.id = id, .status = "paid"}}, /*atomic=*/true};
  EXPECT_EQ(fault_of(store().write_and_wait(batch)), "unsupported orders[1].id");
  EXPECT_EQ(total({.buyer = "ann"}), 0U);
}

TEST_F(ShardedMoney, DueOrdersComeFromEveryShardAndLeaveTheHeadsClear) {
  std::vector<Command> commands;
  for (Shard shard = 0; shard < shards.size(); ++shard) {
    for (Timestamp later = shard == 0 ? 6 : 1; later > 0; --later)
      commands.emplace_back(create({.buyer = name_in(shard, "b"), .expires_at = kNow + later}));
  }
  const std::vector<OrderId> ids = put_all(commands);
  const std::unique_ptr<Store> other = other_server();
  EXPECT_EQ(must(other->due_orders(9)).size(), 0U);
  set_time(kNow + 6);
  EXPECT_EQ(must(other->due_orders(3)), (std::vector{ids[5], ids[6], ids[7]}));
  EXPECT_EQ(must(other->due_orders(7)).size(), 7U);
  EXPECT_EQ(must(sweep_due_orders(*other)), 8U);
  EXPECT_EQ(effect_of(ExpireOrder{ids[0]}), "unchanged");
  for (const auto& [shard, head] : heads_now().heads) EXPECT_EQ(head.next_due, 0U);
}

TEST_F(ShardedMoney, AccountsAreMergedInByteOrderAcrossLargeAndSmallParties) {
  std::vector<Command> commands;
  Lines expected;
  for (int number = 100; number < 160; ++number) {
    const std::string party = "p" + std::to_string(number);
    const int orders = number % 10 == 3 ? 40 : 1;
    const bool holds = number % 4 == 0 || number == 113;
    commands.insert(
        commands.end(), orders,
        create(
            {.buyer = party, .amount = "1", .status = holds ? "pending" : "paid", .hold = holds}));
    expected.push_back(
        party + " GBP " +
        (holds ? "0 held " + std::to_string(orders) : std::to_string(-orders) + " held 0"));
  }
  put_all(commands);
  for (const std::size_t limit : {7, 1000})
    EXPECT_EQ(describe(accounts_all({.prefix = "p", .limit = limit})), expected);
}

TEST_F(ShardedMoney, AnOrderOfSeveralMebibytesReachesEveryReader) {
  const std::string quoted(kMaxNameBytes - 3, '"');
  std::vector<LegRequest> legs;
  for (int number = 100; number < 200; ++number) {
    const std::string name = quoted + std::to_string(number);
    legs.push_back(leg(name, name, "club"));
  }
  const OrderId id = put(create({.ref = quoted,
                                 .buyer = quoted,
                                 .seller = quoted + "s",
                                 .type = quoted,
                                 .status = "paid",
                                 .detail = padding(kMaxOrderBytes - 4096),
                                 .legs = legs,
                                 .tags = Lines{"large"}}))
                         .id;
  RefundOrder refund{.id = id};
  for (const LegRequest& one : legs) refund.legs.push_back({one.name, decimal("0.1")});
  for (refund.ref = "r"; send(refund); refund.ref += "r") continue;
  ASSERT_EQ(effect_of(refund), "too_large");
  ASSERT_GT(put(PatchOrder{.id = id, .status = "cancelled"}).version(), 3U);
  reopen();
  settle();
  EXPECT_GT(size_of(rows_of(shards.of_id(id), kOrders).at(0)), 2 * kMaxOrderBytes - 200'000);
  EXPECT_EQ(list_all({.filter = {.tag = "large"}}).at(0).id, id);
  const LedgerEntry entry = must(store().entries({.party = quoted + "s"})).entries.at(0);
  EXPECT_EQ(entry.ref, quoted);
  EXPECT_EQ(entry.type, quoted);
  EXPECT_EQ(balances("club"), Lines{"PTS 0.0"});
}

}  // namespace
}  // namespace orderbase::sharded
