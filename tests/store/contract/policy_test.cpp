#include "store/contract/money.h"

namespace orderbase {
namespace {

MONEY_SUITE(Floors);
MONEY_SUITE(DecimalRules);
MONEY_SUITE(StoredRules);
MONEY_SUITE(ClosedBooks);

CreateOrder spend(const std::string& amount, const std::string& buyer = "ann",
                  const std::string& symbol = "GBP") {
  return create({.buyer = buyer, .symbol = symbol, .amount = amount, .status = "paid"});
}

CreateOrder posting_at(Timestamp at) {
  return create({.ref = std::to_string(at), .status = "paid", .created_at = at});
}

TEST_P(Floors, BindEveryKindOfWriteWithoutBeingAskedFor) {
  const OrderId open = put(create()).id;
  put(mirror({.updated_at = 1}));
  enact(floor_for("ann", "-5"));
  reopen();
  for (const Command& command : std::vector<Command>{
           spend("5.01"), create({.hold = true}), PatchOrder{.id = open, .status = "paid"},
           PatchOrder{.id = open, .hold = true}, mirror({.status = "paid", .updated_at = 2})}) {
    EXPECT_EQ(verdict(command), "ann has 0 GBP") << describe(command);
  }
  EXPECT_EQ(verdict(spend("5")), "created");
  EXPECT_EQ(verdict(spend("0.01")), "ann has -5 GBP");
  enact(DeleteRule{"floor of ann"});
  EXPECT_EQ(verdict(spend("0.01")), "created");
}

TEST_P(Floors, LetAnAccountThatIsUnderOneRiseAndCaptureItsHolds) {
  const OrderId held = put(create({.hold = true})).id;
  enact(floor_for("ann", "100"));
  fund("ann", "1");
  EXPECT_EQ(verdict(PatchOrder{.id = held, .status = "paid"}), "updated");
  EXPECT_EQ(verdict(RefundOrder{held, "back", decimal("1")}), "updated");
  EXPECT_EQ(verdict(spend("1")), "ann has -8 GBP");
}

TEST_P(Floors, GuardSellersAndLegsParties) {
  const OrderId id = put(create({.status = "paid", .legs = LegList{fee_leg("1")}})).id;
  enact(floor_for("shop", "0"));
  enact(floor_for("stock:mug", "0"));
  EXPECT_EQ(verdict(RefundOrder{id, "back", decimal("9.5")}), unless_sharded("shop has 9 GBP"));
  EXPECT_EQ(verdict(create({.hold = true, .legs = LegList{stock_leg("1")}})),
            unless_sharded("stock:mug has 0 MUG"));
  EXPECT_EQ(verdict(PatchOrder{.id = id, .status = "cancelled"}), unless_sharded("updated"));
}

TEST_P(Floors, TheMostSpecificRuleWinsAndThenTheStricter) {
  const auto limit = [](const char* name, const char* prefix, int floor) {
    return Rule{.name = name, .prefix = prefix, .min_balance = Decimal(floor)};
  };
  Rule in_dollars = limit("dollars", "user:", -3);
  in_dollars.symbol = "USD";
  for (const Rule& rule : {limit("everyone", "", -1), limit("users", "user:", -2), in_dollars,
                           limit("a lax", "user:vip", -9), limit("b strict", "user:vip", -4),
                           limit("c lax", "user:vip", -8), floor_for("user:vip1", "-5"),
                           Rule{.name = "no floor given", .party = "user:bob", .decimals = 2},
                           Rule{.name = "exempt", .party = "bank", .is_exempt = true}}) {
    enact(rule);
  }
  const auto lowest = [this](const char* party, const char* symbol) {
    int spent = 0;
    while (spent < 10 && send(spend("1", party, symbol))) ++spent;
    return -spent;
  };
  EXPECT_EQ(lowest("user", "GBP"), -1);
  EXPECT_EQ(lowest("user:bob", "GBP"), -2);
  EXPECT_EQ(lowest("user:bob", "USD"), -3);
  EXPECT_EQ(lowest("user:vip2", "USD"), -4);
  EXPECT_EQ(lowest("user:vip1", "USD"), -5);
  EXPECT_EQ(lowest("bank", "GBP"), -10);
}

TEST_P(Floors, AnOverridePassesOneAndSaysSoButPassesNothingElse) {
  enact(Rule{.name = "all", .prefix = "", .min_balance = Decimal(), .decimals = 2});
  enact(CloseBooks{100});
  Draft draft{.status = "paid", .overrides = true};
  const OrderId id = put(create(draft)).id;
  put(PatchOrder{.id = id, .status = "shipped"});
  put(create({.buyer = "shop", .seller = "bank", .status = "paid"}));
  EXPECT_EQ(
      describe_fully(
          put(RefundOrder{.id = id, .ref = "chargeback", .amount = Decimal(4), .overrides = true})
              .history),
      (Lines{"1000000 paid 10.00 override", "1000000 shipped 10.00",
             "1000000 shipped 6.00 override"}));
  EXPECT_EQ(balances("shop"), Lines{"GBP -4.00"});

  draft.require_funds = true;
  EXPECT_EQ(verdict(create(draft)), "ann has -6 GBP");
  draft.created_at = 99;
  EXPECT_EQ(verdict(create(draft)), "period_closed");
  draft.amount = "0.001";
  EXPECT_EQ(verdict(create(draft)), "too_many_decimals");
}

TEST_P(Floors, TheHigherOfTheRulesAndRequireFundsHolds) {
  const CreateOrder guarded = create({.amount = "2", .status = "paid", .require_funds = true});
  fund("ann", "3");
  enact(floor_for("ann", "2"));
  EXPECT_EQ(verdict(guarded), "ann has 3 GBP");
  enact(floor_for("ann", "-100"));
  EXPECT_EQ(verdict(guarded), "created");
  EXPECT_EQ(verdict(guarded), "ann has 1 GBP");
}

TEST_P(DecimalRules, GoByValueAndBindBothAccountsOfEachMovement) {
  enact(Rule{.name = "pence", .party = "shop", .symbol = "GBP", .decimals = 2});
  enact(Rule{.name = "units", .party = "sold", .decimals = 0});
  EXPECT_EQ(verdict(spend("1.500")), "created");
  EXPECT_EQ(verdict(spend("1.501", "ann", "USD")), "created");
  const OrderId open = put(create()).id;
  const OrderId paid = put(create({.status = "paid", .legs = LegList{stock_leg("2")}})).id;
  for (const Command& command : std::vector<Command>{
           create({.amount = "1.501"}), create({.buyer = "shop", .seller = "x", .amount = "0.001"}),
           create({.legs = LegList{fee_leg("0.001")}}), create({.legs = LegList{stock_leg("0.5")}}),
           PatchOrder{.id = open, .amount = decimal("1.501")},
           PatchOrder{.id = open, .legs = LegList{stock_leg("0.5")}},
           RefundOrder{paid, "a", decimal("0.001")},
           RefundOrder{.id = paid, .ref = "a", .legs = {{"stock", decimal("0.5")}}}}) {
    EXPECT_EQ(verdict(command), "too_many_decimals") << describe(command);
  }
}

TEST_P(DecimalRules, ANewOneStopsAnOlderOrderFromSettlingButNotFromReversing) {
  const OrderId open = put(create({.amount = "0.001"})).id;
  const std::vector<OrderId> paid = put_all({spend("0.001"), spend("0.001")});
  enact(Rule{.name = "pence", .prefix = "", .decimals = 2});
  EXPECT_EQ(verdict(PatchOrder{.id = open, .status = "paid"}), "too_many_decimals");
  EXPECT_EQ(verdict(PatchOrder{.id = open, .status = "cancelled"}), "updated");
  EXPECT_EQ(verdict(PatchOrder{.id = paid[0], .status = "shipped"}), "updated");
  EXPECT_EQ(verdict(PatchOrder{.id = paid[0], .status = "cancelled"}), "updated");
  EXPECT_EQ(verdict(PatchOrder{.id = paid[1], .status = "refunded"}), "updated");
  EXPECT_EQ(balances("shop"), Lines{"GBP 0.000"});
}

TEST_P(StoredRules, AreReplacedByNameAndSurviveAReopeningAndARebuild) {
  enact(floor_for("bob", "1"));
  enact(floor_for("ann", "1"));
  enact(floor_for("bob", "2.50"));
  for (const Rule& rule :
       {Rule{.name = "nobody", .decimals = 1}, Rule{.name = "nothing", .party = "ann"},
        Rule{.name = "both", .party = "a", .prefix = "a", .decimals = 1},
        Rule{.name = "too fine", .party = "a", .decimals = 19}}) {
    EXPECT_EQ(code_of(store().change_policy(rule)), "invalid_parameter") << rule.name;
  }
  EXPECT_EQ(code_of(store().change_policy(DeleteRule{"nobody"})), "not_found");
  must(store().rebuild(std::nullopt, {}));
  reopen();
  EXPECT_EQ(describe(must(store().policy())->rules()),
            (Lines{describe(floor_for("ann", "1")), describe(floor_for("bob", "2.50"))}));
}

TEST_P(StoredRules, DoNotBindARestoreButClosedBooksDo) {
  Driver source(GetParam());
  const Order early = source.put(posting_at(99));
  const Order late = source.put(create({.amount = "0.5", .status = "paid", .created_at = 100}));
  enact(Rule{.name = "all", .prefix = "", .min_balance = Decimal(), .decimals = 0});
  enact(CloseBooks{100});
  EXPECT_EQ(verdict(RestoreOrder{early}), "period_closed");
  EXPECT_EQ(verdict(RestoreOrder{late}), "created");

  enact(CloseBooks{200});
  EXPECT_EQ(verdict(RestoreOrder{late}), "unchanged");
  EXPECT_EQ(verdict(RestoreOrder{source.put(RefundOrder{late.id, "a", decimal("0.1"), 200})}),
            "updated");
  EXPECT_EQ(balances("ann"), Lines{"GBP -0.4"});
}

TEST_P(ClosedBooks, RefuseOnlyNewPostingsBeforeTheirTime) {
  const OrderId paid = put(posting_at(50)).id;
  const OrderId free =
      put(create({.amount = "0", .created_at = 50, .legs = LegList{fee_leg("1")}})).id;
  enact(CloseBooks{100});
  reopen();
  for (const Command& command :
       std::vector<Command>{posting_at(99), mirror({.status = "paid", .updated_at = 99}),
                            PatchOrder{.id = paid, .status = "cancelled", .updated_at = 99},
                            PatchOrder{.id = free, .status = "paid", .updated_at = 99},
                            RefundOrder{paid, "a", decimal("1"), 99}}) {
    EXPECT_EQ(verdict(command), "period_closed") << describe(command);
  }
  EXPECT_EQ(verdict(posting_at(50)), "unchanged");
  EXPECT_EQ(verdict(create({.created_at = 60, .hold = true})), "created");
  EXPECT_EQ(verdict(PatchOrder{.id = paid, .status = "shipped", .updated_at = 60}), "updated");
  EXPECT_EQ(verdict(EraseOrder{paid}), "updated");
  EXPECT_EQ(verdict(RefundOrder{paid, "a", decimal("1"), 100}), "updated");
  EXPECT_EQ(balances("shop", 100), Lines{"GBP 10.00"});
}

TEST_P(ClosedBooks, NeverReachTheFutureAndMoveBackOnlyWhenReopened) {
  const auto closing = [this](const CloseBooks& books) {
    return code_of(store().change_policy(books));
  };
  EXPECT_EQ(closing({kNow + 1}), "invalid_parameter");
  EXPECT_EQ(closing({kNow}), "ok");
  EXPECT_EQ(closing({kNow}), "ok");
  EXPECT_EQ(closing({100}), "invalid_parameter");
  EXPECT_EQ(closing({}), "invalid_parameter");
  EXPECT_EQ(verdict(posting_at(100)), "period_closed");
  EXPECT_EQ(closing({.before = 100, .reopen = true}), "ok");
  EXPECT_EQ(must(store().policy())->closed_before(), 100);
  EXPECT_EQ(verdict(posting_at(100)), "created");
  EXPECT_EQ(closing({.reopen = true}), "ok");
  EXPECT_EQ(verdict(posting_at(0)), "created");
}

}  // namespace
}  // namespace orderbase
