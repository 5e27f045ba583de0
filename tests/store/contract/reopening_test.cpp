#include <atomic>

#include "store/contract/contract.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(Reopening);
CONTRACT_SUITE(Lifecycles);
CONTRACT_SUITE(VerifyAndRebuild);

Lifecycle exchange() {
  return must(Lifecycle::define({{"open", false, {"filled", "expired"}},
                                 {"filled", true, {"disputed"}},
                                 {"disputed", false, {"filled"}},
                                 {"expired", false, {}}},
                                "open"));
}

TEST_P(Reopening, KeepsEveryOrderAndNeverReusesAnId) {
  std::vector<Order> orders;
  for (int round = 0; round < 4; ++round) {
    const OrderId id = put_all(std::vector<Command>(100, create())).back();
    orders.push_back(put(PatchOrder{.id = id, .status = "paid"}));
    ++opening().variant;
    reopen();
  }
  for (const Order& order : orders) EXPECT_EQ(describe(get(order.id)), describe(order));
  EXPECT_EQ(total({.buyer = "ann"}), 400U);
  EXPECT_EQ(balances("shop"), Lines{"GBP 40.00"});
}

TEST_P(Reopening, ClosingFinishesTheWritesThatWereTaken) {
  std::atomic<int> acknowledged = 0;
  for (int i = 0; i < 200; ++i) {
    store().write({.commands = {create()}},
                  [&](const BatchResult& result) { acknowledged += result ? 1 : 0; });
  }
  close();
  EXPECT_EQ(acknowledged, 200);
  EXPECT_EQ(total({.buyer = "ann"}), 200U);
}

TEST_P(Lifecycles, ACustomOneDecidesMovesAndMoney) {
  opening().lifecycle = exchange();
  EXPECT_EQ(fault_of(send(create({.status = "paid"}))), "invalid_parameter status");
  const OrderId id = put(create({.amount = "5", .created_at = 1})).id;
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .status = "disputed"}), "invalid_transition");
  put(PatchOrder{.id = id, .status = "filled", .updated_at = 2});
  put(RefundOrder{id, "fee", decimal("1"), 3});
  put(PatchOrder{.id = id, .status = "disputed", .updated_at = 4});
  put(PatchOrder{.id = id, .status = "filled", .updated_at = 5});
  EXPECT_EQ(describe(get(id).history),
            (Lines{"1 open 0", "2 filled 5", "3 filled 4", "4 disputed 0", "5 filled 4"}));
  EXPECT_EQ(balances("shop"), Lines{"GBP 4"});
}

TEST_P(Lifecycles, WithoutARefundedStatusAFullRefundKeepsTheStatus) {
  opening().lifecycle = exchange();
  const OrderId id = put(create({.status = "filled"})).id;
  EXPECT_EQ(put(RefundOrder{id, "all", decimal("10")}).status(), "filled");
  EXPECT_EQ(balances("shop"), Lines{"GBP 0.00"});
}

TEST_P(Lifecycles, AChangeLeavesRecordedPostingsAlone) {
  const Order order = put(create({.status = "paid"}));
  put(create({.amount = "7"}));
  opening().lifecycle = must(Lifecycle::define({{"pending", true, {"paid"}}, {"paid"}}, "pending"));
  reopen();
  must(store().rebuild(std::nullopt, {}));
  EXPECT_EQ(describe(get(order.id)), describe(order));
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"});
  EXPECT_EQ(effect_of(PatchOrder{.id = order.id}), "unchanged");
}

TEST_P(Lifecycles, AnOrderKeepsAStatusThatIsNoLongerDefined) {
  const OrderId id = put(create({.status = "paid"})).id;
  opening().lifecycle = exchange();
  reopen();
  EXPECT_EQ(total({.buyer = "ann", .statuses = {"paid"}}), 1U);
  EXPECT_EQ(put(PatchOrder{.id = id, .detail = R"({"note":1})"}).status(), "paid");
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"}) << "a note must not move money";
}

TEST_P(VerifyAndRebuild, CountsOrdersNotVersions) {
  EXPECT_EQ(must(store().rebuild(std::nullopt, {})).orders, 0U);
  const OrderId id = put_all({create(), create(), create({.buyer = "bob"})}).at(0);
  put(PatchOrder{.id = id, .status = "paid"});
  EXPECT_EQ(must(store().verify({})).orders, 3U);
  EXPECT_EQ(must(store().rebuild(std::nullopt, {})).orders, 3U);
  EXPECT_EQ(must(store().rebuild("ann", {})).orders, 2U);
  EXPECT_EQ(must(store().rebuild("nobody", {})).orders, 0U);
}

TEST_P(VerifyAndRebuild, StopsWhenAskedAndLeavesTheStoreWhole) {
  put_all(std::vector<Command>(500, create({.status = "paid"})));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(code_of(store().verify(stop.get_token())), "unavailable");
  EXPECT_EQ(code_of(store().rebuild(std::nullopt, stop.get_token())), "unavailable");
  EXPECT_EQ(code_of(store().rebuild("shop", stop.get_token())), "unavailable");
  put(create({.status = "paid"}));
  EXPECT_EQ(balances("shop"), Lines{"GBP 5010.00"});
}

}  // namespace
}  // namespace orderbase
