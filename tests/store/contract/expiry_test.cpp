#include "store/expiry.h"

#include <stop_token>

#include "orders/limits.h"
#include "store/contract/money.h"

namespace orderbase {
namespace {

constexpr Timestamp kDeadline = Driver::kNow + 100;

class Expiring : public MoneyContract {
 protected:
  static Draft unpaid() { return {.ref = "A", .hold = true, .expires_at = kDeadline}; }

  std::uint64_t sweep_at(Timestamp time) {
    set_time(time);
    return must(sweep_due_orders(store()));
  }
};

using ConcurrentSweeper = Expiring;
ON_EVERY_STORE(Expiring);
ON_EVERY_STORE(ConcurrentSweeper);

TEST_P(Expiring, TheSweepCancelsAtTheDeadlineAndReleasesTheHold) {
  const OrderId id = put(create(unpaid())).id;
  const std::string cursor = must(store().changes(ChangeFeed::kFromNow, 1)).next_cursor;
  EXPECT_EQ(sweep_at(kDeadline - 1), 0U);
  EXPECT_EQ(effect_of(ExpireOrder{id}), "unchanged");
  reopen();
  EXPECT_EQ(sweep_at(kDeadline), 1U);
  EXPECT_EQ(describe_fully(get(id).history),
            (Lines{"1000000 pending 0 holds [ann GBP 10.00]", "1000100 cancelled 0 expired"}));
  EXPECT_EQ(funds("ann"), Lines{"GBP 0 held 0.00"});
  EXPECT_EQ(total({.seller = "shop", .statuses = {"cancelled"}}), 1U);
  EXPECT_EQ(describe(changes_since(cursor).at(0)), describe(get(id)));
  EXPECT_EQ(sweep_at(kDeadline + 1), 0U);
}

TEST_P(Expiring, IsDatedAtTheDeadlineOrAtTheLastVersionIfThatIsLater) {
  const Order past = put(create({.created_at = 50, .expires_at = 70}));
  const OrderId late = put(create({.created_at = 90, .expires_at = 70})).id;
  EXPECT_EQ(past.status(), "pending");
  EXPECT_EQ(sweep_at(kNow), 2U);
  EXPECT_EQ(get(past.id).updated_at(), 70);
  EXPECT_EQ(get(late).updated_at(), 90);
}

TEST_P(Expiring, AWriteFindsTheOrderExpiredBeforeTheSweepComes) {
  const OrderId id = put(create(unpaid())).id;
  set_time(kDeadline);
  const Result<Outcome> late =
      send(PatchOrder{.id = id, .status = "paid", .updated_at = kDeadline});
  ASSERT_EQ(code_of(late), "invalid_transition");
  EXPECT_EQ(late.error().details->status, "cancelled");
  EXPECT_EQ(late.error().details->version, 2U);
  EXPECT_EQ(get(id).version(), 1U) << "a refusal stores nothing";

  set_time(kDeadline + 5);
  EXPECT_EQ(describe_fully(put(PatchOrder{.id = id, .detail = R"({"a":1})"}).history),
            (Lines{"1000000 pending 0 holds [ann GBP 10.00]", "1000100 cancelled 0 expired",
                   "1000105 cancelled 0"}));
  EXPECT_EQ(funds("ann"), Lines{"GBP 0 held 0.00"});
  EXPECT_EQ(sweep_at(kDeadline + 5), 0U);
}

TEST_P(Expiring, ARepeatedCreateGetsTheExpiredOrderAndStoresIt) {
  const OrderId id = put(create(unpaid())).id;
  set_time(kDeadline);
  const Outcome again = must(send(create(unpaid())));
  EXPECT_EQ(again.effect, Effect::kUnchanged);
  EXPECT_EQ(again.order->status(), "cancelled");
  reopen();
  EXPECT_EQ(get(id).status(), "cancelled");
}

TEST_P(Expiring, APatchMovesOrClearsTheDeadlineAndSettlingEndsIt) {
  const std::vector<OrderId> ids =
      put_all(std::vector<Command>(5, create({.expires_at = kDeadline})));
  put(PatchOrder{.id = ids[0], .expires_at = kDeadline - 50});
  put(PatchOrder{.id = ids[1], .expires_at = kDeadline + 50});
  put(PatchOrder{.id = ids[2], .clears_expiry = true});
  put(PatchOrder{.id = ids[3], .status = "paid"});
  put(PatchOrder{.id = ids[4], .status = "cancelled"});
  set_time(kDeadline + 49);
  EXPECT_EQ(must(store().due_orders(10)), std::vector{ids[0]});
  must(store().rebuild(std::nullopt, {}));
  set_time(kLatestTime);
  EXPECT_EQ(must(store().due_orders(10)), (std::vector{ids[0], ids[1]}));
  EXPECT_EQ(must(store().due_orders(1)), std::vector{ids[0]});
}

TEST_P(Expiring, TakesTheLifecyclesStatusAndSparesWhatHasEverSettled) {
  const std::vector<Lifecycle::Status> statuses{
      {"open", false, {"filled", "lapsed"}}, {"filled", true, {"open"}}, {"lapsed"}};
  opening().lifecycle = must(Lifecycle::define(statuses, "open"));
  EXPECT_EQ(fault_of(send(create(unpaid()))), "invalid_parameter expires_at");
  EXPECT_EQ(effect_of(mirror({.updated_at = 1, .expires_at = kDeadline})), "created");

  opening().lifecycle = must(Lifecycle::define(statuses, "open", "lapsed"));
  reopen();
  const OrderId idle = put(create(unpaid())).id;
  const OrderId reopened = put(create({.status = "filled", .expires_at = kDeadline})).id;
  put(PatchOrder{.id = reopened, .status = "open"});
  EXPECT_EQ(sweep_at(kDeadline), 1U);
  EXPECT_EQ(get(idle).status(), "lapsed");
  EXPECT_EQ(get(reopened).status(), "open");
}

TEST_P(Expiring, IsStoppedByNoRuleNoClosedBooksAndNoLimitOfVersions) {
  const OrderId id = put(create(unpaid())).id;
  std::vector<Command> patches;
  for (std::size_t version = 2; version <= kMaxVersions; ++version)
    patches.emplace_back(PatchOrder{.id = id, .hold = version % 2 == 0, .tags = Lines{"t"}});
  put_all(patches);
  ASSERT_EQ(get(id).version(), kMaxVersions);
  set_time(kDeadline + 10);
  enact(Rule{.name = "all", .prefix = "", .min_balance = Decimal(100), .decimals = 0});
  enact(CloseBooks{now()});
  EXPECT_EQ(sweep_at(now()), 1U);
  EXPECT_EQ(funds("ann"), Lines{"GBP 0 held 0.00"});
}

TEST_P(Expiring, AMirroredOrderIsLeftToItsSource) {
  const Order order = put(mirror({.updated_at = kNow, .expires_at = kDeadline}));
  EXPECT_TRUE(order.is_mirrored);
  EXPECT_EQ(sweep_at(kDeadline + 5), 0U);
  EXPECT_EQ(put(mirror({.status = "paid", .updated_at = kDeadline - 1})).version(), 2U);
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"});
}

TEST_P(Expiring, ALaterStateFromARestoreReplacesAnExpiry) {
  Driver source(GetParam());
  Draft draft = unpaid();
  draft.legs = LegList{stock_leg("1")};
  const Order open = source.put(create(draft));
  const Order paid = source.put(PatchOrder{.id = open.id, .status = "paid"});
  put(RestoreOrder{open});
  ASSERT_EQ(sweep_at(kDeadline), 1U);
  const Order lapsed = get(open.id);
  const std::string cursor = must(store().changes(ChangeFeed::kFromNow, 1)).next_cursor;
  ASSERT_EQ(total({.seller = "shop", .statuses = {"cancelled"}}), 1U);
  EXPECT_EQ(effect_of(RestoreOrder{open}), "unchanged");
  EXPECT_EQ(effect_of(RestoreOrder{paid}), "updated");
  EXPECT_EQ(effect_of(RestoreOrder{lapsed}), "unchanged");
  for (int opening = 0; opening < 2; ++opening, reopen()) {
    EXPECT_EQ(describe(changes_since(cursor).at(0)), describe(paid));
    EXPECT_EQ(describe(list_all({.filter = {.seller = "shop", .statuses = {"paid"}}})),
              Lines{describe(paid)});
    EXPECT_EQ(total({.seller = "shop"}), 1U);
    EXPECT_EQ(funds("ann"), Lines{"GBP -10.00 held 0.00"});
    EXPECT_EQ(funds("stock:mug"), Lines{"MUG -1 held 0"});
  }
}

TEST_P(Expiring, ARestoreWithALaterDeadlineBringsTheHoldBack) {
  Driver source(GetParam());
  const Order open = source.put(create(unpaid()));
  put(RestoreOrder{open});
  ASSERT_EQ(sweep_at(kDeadline), 1U);
  put(RestoreOrder{source.put(PatchOrder{.id = open.id, .expires_at = kDeadline + 50})});
  EXPECT_EQ(funds("ann"), Lines{"GBP 0 held 10.00"});
  EXPECT_EQ(sweep_at(kDeadline + 49), 0U);
  EXPECT_EQ(sweep_at(kDeadline + 50), 1U);
}

TEST_P(Expiring, OneSweepClearsABacklogUnlessItIsStopped) {
  std::vector<Command> commands;
  for (int i = 0; i < 2500; ++i) {
    commands.emplace_back(create(
        {.buyer = "b" + std::to_string(i % 7), .hold = true, .expires_at = kDeadline + i % 2}));
  }
  commands.emplace_back(create({.expires_at = kDeadline + 2}));
  put_all(commands);
  set_time(kDeadline + 1);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(must(sweep_due_orders(store(), stop.get_token())), 0U);
  EXPECT_EQ(sweep_at(kDeadline + 1), 2500U);
  EXPECT_EQ(describe(must(store().counts({.seller = "shop"}, CountBy::kStatus))),
            (Lines{"cancelled 2500", "pending 1"}));
}

TEST_P(ConcurrentSweeper, ExpiresOrdersAsTheyFallDue) {
  const OrderId first = put(create({.expires_at = kNow})).id;
  const OrderId second = put(create(unpaid())).id;
  const ExpirySweeper sweeper(store());
  ASSERT_TRUE(eventually([&] { return sweeper.expired() == 1; }));
  EXPECT_EQ(get(first).status(), "cancelled");
  EXPECT_EQ(get(second).status(), "pending");
  set_time(kDeadline);
  ASSERT_TRUE(eventually([&] { return sweeper.expired() == 2; }));
  EXPECT_EQ(get(second).status(), "cancelled");
}

}  // namespace
}  // namespace orderbase
