#include "store/contract/money.h"

namespace orderbase {
namespace {

MONEY_SUITE(Holds);

CreateOrder reservation(const std::string& amount) {
  return create({.amount = amount, .require_funds = true, .hold = true});
}

TEST_P(Holds, ReserveTheNetOfEachAccountAndPostNothing) {
  LegRequest points{"points", "shop", "ann", std::nullopt, decimal("1.5")};
  const Order order =
      put(create({.hold = true, .legs = LegList{stock_leg("2"), fee_leg("3"), points}}));
  EXPECT_EQ(describe(order.holds()), (Lines{"ann GBP 8.50", "stock:mug MUG 2"}));
  reopen();
  EXPECT_EQ(funds("ann"), Lines{"GBP 0 held 8.50"});
  EXPECT_EQ(funds("stock:mug"), Lines{"MUG 0 held 2"});
  EXPECT_EQ(funds("shop"), Lines{});
  EXPECT_EQ(ledger("ann"), Lines{});
  EXPECT_EQ(balances("ann", kLatestTime), Lines{});
  EXPECT_EQ(describe(put(create({.amount = "-4", .hold = true})).holds()), Lines{"shop GBP 4"});
}

TEST_P(Holds, SettlingPostsAndReleasesAndAFinalStatusReleases) {
  const std::vector<OrderId> ids = put_all(std::vector<Command>(3, create({.hold = true})));
  EXPECT_EQ(funds("ann"), Lines{"GBP 0 held 30.00"});
  put(PatchOrder{.id = ids[0], .status = "paid"});
  EXPECT_EQ(funds("ann"), Lines{"GBP -10.00 held 20.00"});
  put(PatchOrder{.id = ids[1], .status = "cancelled"});
  EXPECT_EQ(funds("ann"), Lines{"GBP -10.00 held 10.00"});
  put(PatchOrder{.id = ids[2], .hold = false});
  put(create({.amount = "1", .status = "paid", .hold = true}));
  must(store().rebuild("ann", {}));
  EXPECT_EQ(funds("ann"), Lines{"GBP -11.00 held 0.00"});
  EXPECT_EQ(describe(get(ids[0]).history[0].holds), Lines{"ann GBP 10.00"});
}

TEST_P(Holds, CapturingAPartReleasesTheRest) {
  fund("ann", "10");
  const OrderId id = put(reservation("10")).id;
  const auto capture = [id](const char* amount) {
    return PatchOrder{.id = id, .status = "paid", .amount = decimal(amount), .require_funds = true};
  };
  EXPECT_EQ(verdict(capture("10.01")), "ann has 0 GBP");
  EXPECT_EQ(verdict(capture("7")), "updated");
  EXPECT_EQ(funds("ann"), Lines{"GBP 3 held 0"});
  EXPECT_EQ(funds("shop"), Lines{"GBP 7 held 0"});
}

TEST_P(Holds, LowerWhatIsAvailableToOthersButNotToTheirOwnCapture) {
  fund("ann", "10");
  const OrderId id = put(reservation("6")).id;
  EXPECT_EQ(verdict(reservation("5")), "ann has 4 GBP");
  EXPECT_EQ(verdict(create({.amount = "5", .status = "paid", .require_funds = true})),
            "ann has 4 GBP");
  EXPECT_EQ(verdict(PatchOrder{.id = id, .amount = decimal("11"), .require_funds = true}),
            "ann has 4 GBP");
  put(create({.amount = "100", .status = "paid"}));
  EXPECT_EQ(verdict(PatchOrder{.id = id, .status = "paid", .require_funds = true}), "updated");
}

TEST_P(Holds, CountWithinABatchAndAreUndoneWithIt) {
  fund("ann", "10");
  const OrderId id = put(reservation("10")).id;
  std::vector<Command> commands{PatchOrder{.id = id, .status = "cancelled"}, reservation("6"),
                                reservation("5")};
  EXPECT_EQ(code_of(store().write_and_wait({.commands = commands, .atomic = true})),
            "insufficient_funds");
  EXPECT_EQ(verdict(reservation("1")), "ann has 0 GBP");
  EXPECT_EQ(describe(must(store().write_and_wait({.commands = commands}))),
            (Lines{"updated", "created", "insufficient_funds"}));
  EXPECT_EQ(funds("ann"), Lines{"GBP 10 held 6"});
}

TEST_P(Holds, RequireFundsGuardsALegsPartyAndNamesTheFirstAccount) {
  const auto checkout = [](const char* units) {
    return create({.require_funds = true, .hold = true, .legs = LegList{stock_leg(units)}});
  };
  fund("stock:mug", "2", "MUG");
  EXPECT_EQ(verdict(checkout("3")), "ann has 0 GBP");
  fund("ann", "10");
  EXPECT_EQ(verdict(checkout("3")), unless_sharded("stock:mug has 2 MUG"));
  EXPECT_EQ(verdict(checkout("2")), unless_sharded("created"));
}

TEST_P(Holds, ASellerWhoGainsMoreThanItsLegsTakeNeedsNoFunds) {
  fund("ann", "10");
  EXPECT_EQ(
      verdict(create({.status = "paid", .require_funds = true, .legs = LegList{fee_leg("10")}})),
      "created");
  EXPECT_EQ(balances("shop"), Lines{"GBP 0.00"});
}

TEST_P(Holds, StayAsRecordedWhenTheLifecycleChanges) {
  const Order order = put(create({.hold = true}));
  opening().lifecycle = must(Lifecycle::define({{"pending", true, {"paid"}}, {"paid"}}, "pending"));
  reopen();
  must(store().rebuild(std::nullopt, {}));
  EXPECT_EQ(describe(get(order.id)), describe(order));
  EXPECT_EQ(funds("ann"), Lines{"GBP 0 held 10.00"});
}

TEST_P(Holds, ComeBackWhenASettledOrderOpensAgain) {
  opening().lifecycle = must(Lifecycle::define(
      {{"filled", true, {"disputed"}}, {"disputed", false, {"filled"}}}, "filled"));
  const OrderId id = put(create({.hold = true})).id;
  put(RefundOrder{id, "part", decimal("1")});
  put(PatchOrder{.id = id, .status = "disputed"});
  EXPECT_EQ(funds("ann"), Lines{"GBP 0.00 held 9.00"});
  put(EraseOrder{id});
  EXPECT_EQ(funds("ann"), Lines{"GBP 0.00 held 9.00"});
}

}  // namespace
}  // namespace orderbase
