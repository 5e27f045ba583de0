#include <algorithm>

#include "orders/limits.h"
#include "store/contract/money.h"

namespace orderbase {
namespace {

MONEY_SUITE(Legs);
MONEY_SUITE(RefundLines);

Draft sale() {
  return {.ref = "A",
          .amount = "100.00",
          .status = "paid",
          .created_at = 10,
          .legs = LegList{fee_leg("8.00"), card_leg("1.50"), stock_leg("2")}};
}

RefundOrder refund_of_leg(OrderId id, const char* ref, const char* amount, const char* leg,
                          const char* part) {
  return {.id = id, .ref = ref, .amount = decimal(amount), .legs = {{leg, decimal(part)}}};
}

TEST_P(Legs, SettleWithTheirOrderAndReachLedgersButNotLists) {
  Draft draft = sale();
  draft.status = "pending";
  const Order open = put(create(draft));
  EXPECT_EQ(describe(open.legs), (Lines{"fee shop platform GBP 8.00 settled 0 refunded 0",
                                        "card shop provider GBP 1.50 settled 0 refunded 0 kept",
                                        "stock stock:mug sold MUG 2 settled 0 refunded 0"}));
  EXPECT_EQ(balances("platform"), Lines{});
  put(PatchOrder{.id = open.id, .status = "paid", .updated_at = 20});
  put(PatchOrder{.id = open.id, .status = "shipped", .updated_at = 30});
  reopen();
  EXPECT_EQ(describe_fully(get(open.id).history),
            (Lines{"10 pending 0",
                   "20 paid 100.00 legs [fee shop platform GBP 8.00, card shop provider GBP 1.50, "
                   "stock stock:mug sold MUG 2]",
                   "30 shipped 100.00"}));
  EXPECT_EQ(describe_fully(entries_all({.party = "shop", .direction = Direction::kOldestFirst})),
            (Lines{"20 platform GBP -8.00 = -8.00 ref A type order leg fee",
                   "20 provider GBP -1.50 = -9.50 ref A type order leg card",
                   "20 ann GBP 100.00 = 90.50 ref A type order leg -"}));
  EXPECT_EQ(ledger("sold"), Lines{"20 stock:mug MUG 2 = 2"});
  EXPECT_EQ(balances("stock:mug"), Lines{"MUG -2"});
  EXPECT_EQ(total({.party = "platform"}), 0U);
  EXPECT_EQ(total({.party = "shop"}), 1U);
}

TEST_P(Legs, ACancellationReversesAllButThoseThatAreNotRefundable) {
  const OrderId id = put(create(sale())).id;
  const Order order = put(PatchOrder{.id = id, .status = "cancelled", .updated_at = 20});
  EXPECT_EQ(describe(order.history.back().legs),
            (Lines{"fee shop platform GBP -8.00", "stock stock:mug sold MUG -2"}));
  EXPECT_EQ(describe(order.legs), (Lines{"fee shop platform GBP 8.00 settled 0 refunded 0",
                                         "card shop provider GBP 1.50 settled 1.50 refunded 0 kept",
                                         "stock stock:mug sold MUG 2 settled 0 refunded 0"}));
  EXPECT_EQ(balances("shop"), Lines{"GBP -1.50"});

  EXPECT_EQ(effect_of(refund_of_leg(id, "a", "0", "fee", "1")), "refund_exceeds_amount");
  EXPECT_EQ(put(refund_of_leg(id, "a", "0", "card", "1")).status(), "cancelled");
  EXPECT_EQ(balances("provider"), Lines{"GBP 0.50"});
}

TEST_P(Legs, OneThatIsNotRefundableSettlesInAPastRefundButNotInAnUnpaidCancellation) {
  Draft draft = sale();
  draft.status = "cancelled";
  put(create(draft));
  EXPECT_EQ(balances("provider"), Lines{});
  draft.ref = "B";
  draft.status = "refunded";
  EXPECT_EQ(describe(put(create(draft)).legs),
            (Lines{"fee shop platform GBP 8.00 settled 0 refunded 8.00",
                   "card shop provider GBP 1.50 settled 1.50 refunded 0 kept",
                   "stock stock:mug sold MUG 2 settled 0 refunded 2"}));
  EXPECT_EQ(balances("shop"), Lines{"GBP -1.50"});
}

TEST_P(Legs, KeepTheirDirectionInANegativeOrder) {
  const OrderId id =
      put(create({.amount = "-5", .status = "paid", .legs = LegList{fee_leg("1")}})).id;
  EXPECT_EQ(balances("shop"), Lines{"GBP -6"});
  put(refund_of_leg(id, "a", "0", "fee", "1"));
  EXPECT_EQ(balances("shop"), Lines{"GBP -5"});
}

TEST_P(Legs, AHundredToOneselfPageWithoutAGapOrARepeat) {
  LegList legs;
  Lines expected;
  for (std::size_t i = 1; i <= kMaxLegs; ++i) {
    legs.push_back({.name = std::to_string(i), .to = "shop", .amount = Decimal(1)});
    expected.push_back("5 shop GBP -1 = -" + std::to_string(i));
  }
  for (int left = kMaxLegs - 1; left >= 0; --left)
    expected.push_back("5 shop GBP 1 = " + std::to_string(-left));
  put(create({.amount = "0", .status = "paid", .created_at = 5, .legs = legs}));
  reopen();
  EXPECT_EQ(ledger("shop"), expected);
  std::ranges::reverse(expected);
  EXPECT_EQ(describe(entries_all({.party = "shop", .limit = 7})), expected);
  legs.push_back(fee_leg("1"));
  EXPECT_TRUE(mentions(send(create({.legs = legs})), "100"));
}

TEST_P(Legs, MustBePositiveAndHaveDistinctNames) {
  LegRequest nobodys = fee_leg("1");
  nobodys.to = "";
  for (const LegList& legs : {LegList{fee_leg("0")}, LegList{fee_leg("-1")}, LegList{nobodys},
                              LegList{fee_leg("1"), fee_leg("2")}}) {
    const std::string fault = fault_of(send(create({.legs = legs})));
    EXPECT_TRUE(fault.starts_with("invalid_parameter legs")) << fault;
  }
}

TEST_P(Legs, ChangeWithTheAmountAndOnlyWhileNothingIsSettled) {
  const OrderId id = put(create({.legs = LegList{fee_leg("1"), card_leg("2")}})).id;
  EXPECT_EQ(fault_of(send(PatchOrder{.id = id, .amount = decimal("5")})), "invalid_parameter legs");
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .legs = LegList{card_leg("2.0"), fee_leg("1")}}),
            "unchanged");
  put(PatchOrder{
      .id = id, .status = "paid", .amount = decimal("5"), .legs = LegList{card_leg("0.5")}});
  EXPECT_EQ(balances("shop"), Lines{"GBP 4.5"});
  EXPECT_EQ(balances("platform"), Lines{});
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .legs = LegList()}), "invalid_transition");

  // The order has nothing settled now, but its leg has.
  put(PatchOrder{.id = id, .status = "cancelled"});
  EXPECT_EQ(
      effect_of(PatchOrder{.id = id, .amount = decimal("6"), .legs = LegList{card_leg("0.5")}}),
      "invalid_transition");
}

TEST_P(Legs, RecordedPostingsOutliveTheLegsThatMadeThem) {
  const OrderId id =
      put(create({.status = "paid", .created_at = 1, .legs = LegList{fee_leg("1")}})).id;
  put(PatchOrder{.id = id, .status = "cancelled", .updated_at = 2});
  EXPECT_TRUE(put(PatchOrder{.id = id, .legs = LegList()}).legs.empty());
  must(store().rebuild("platform", {}));
  must(store().rebuild(std::nullopt, {}));
  EXPECT_EQ(ledger("platform"), (Lines{"1 shop GBP 1 = 1", "2 shop GBP -1 = 0"}));
}

TEST_P(Legs, ARepeatedCreateComparesThemByValueInAnyOrder) {
  put(PatchOrder{.id = put(create(sale())).id, .status = "refunded"});
  Draft again = sale();
  again.legs = LegList{stock_leg("2.0"), card_leg("1.5"), fee_leg("8")};
  again.legs->back().from = "shop";
  EXPECT_EQ(effect_of(create(again)), "unchanged");
  again.legs->back().refundable = false;
  EXPECT_EQ(effect_of(create(again)), "ref_conflict");
  again.legs.reset();
  EXPECT_EQ(effect_of(create(again)), "ref_conflict");
}

TEST_P(Legs, AMirroredOnesRefundedOnlyRises) {
  const auto copy = [](Timestamp at, const char* refunded, const char* status = "paid") {
    LegRequest leg = fee_leg("8");
    leg.refunded = decimal(refunded);
    return mirror({.status = status, .updated_at = at, .legs = LegList{leg}});
  };
  put(copy(10, "0"));
  EXPECT_EQ(describe_fully(put(copy(20, "3")).refunds), Lines{"20 - 0 legs [fee 3]"});
  EXPECT_EQ(effect_of(copy(15, "1")), "unchanged");
  EXPECT_EQ(effect_of(copy(30, "2")), "invalid_transition");
  EXPECT_EQ(effect_of(copy(30, "9")), "refund_exceeds_amount");
  put(mirror({.status = "shipped", .updated_at = 30}));
  put(copy(40, "3", "refunded"));
  EXPECT_EQ(effect_of(copy(50, "3", "refunded")), "unchanged");
  EXPECT_EQ(ledger("platform"),
            (Lines{"10 shop GBP 8 = 8", "20 shop GBP -3 = 5", "40 shop GBP -5 = 0"}));
}

TEST_P(RefundLines, APartReversesOnlyTheLegsThatItNamesAndTheLastOneTheRest) {
  const OrderId id = put(create(sale())).id;
  put(RefundOrder{id, "a", decimal("10")});
  EXPECT_EQ(balances("platform"), Lines{"GBP 8.00"});
  put(refund_of_leg(id, "b", "25", "fee", "2"));
  EXPECT_EQ(balances("platform"), Lines{"GBP 6.00"});
  EXPECT_EQ(balances("sold"), Lines{"MUG 2"});
  EXPECT_EQ(effect_of(refund_of_leg(id, "c", "1", "fee", "6.01")), "refund_exceeds_amount");
  EXPECT_EQ(effect_of(refund_of_leg(id, "c", "1", "tip", "1")), "invalid_parameter");
  EXPECT_EQ(effect_of(refund_of_leg(id, "c", "1", "fee", "0")), "invalid_parameter");

  const Order order = put(RefundOrder{id, "c", decimal("65")});
  EXPECT_EQ(order.status(), "refunded");
  EXPECT_EQ(describe(order.legs), (Lines{"fee shop platform GBP 8.00 settled 0 refunded 8.00",
                                         "card shop provider GBP 1.50 settled 1.50 refunded 0 kept",
                                         "stock stock:mug sold MUG 2 settled 0 refunded 2"}));
  EXPECT_EQ(balances("shop"), Lines{"GBP -1.50"});
  EXPECT_EQ(balances("stock:mug"), Lines{"MUG 0"});
}

TEST_P(RefundLines, NameNoMoreOfAnItemThanWasBought) {
  Items items;
  items.push_back({.sku = "mug", .quantity = Decimal(2)});
  items.push_back({.sku = "mug"});
  const OrderId id = put(create({.status = "paid", .items = items})).id;
  const auto back = [id](const char* sku, const char* quantity) {
    return RefundOrder{
        .id = id, .ref = quantity, .amount = Decimal(1), .items = {{sku, decimal(quantity)}}};
  };
  EXPECT_EQ(effect_of(back("jug", "1")), "refund_exceeds_amount");
  EXPECT_EQ(effect_of(back("mug", "2")), "updated");
  EXPECT_EQ(effect_of(back("mug", "1.5")), "refund_exceeds_amount");
  EXPECT_EQ(effect_of(back("mug", "1")), "updated");
  EXPECT_EQ(balances("shop"), Lines{"GBP 8.00"});
}

TEST_P(RefundLines, ARepeatComparesItemsAndLegsButNotTheReason) {
  Draft draft = sale();
  draft.items = one_item("mug", "50");
  RefundOrder refund = refund_of_leg(put(create(draft)).id, "a", "50", "fee", "4");
  refund.reason = "broken";
  refund.items = {{"mug", Decimal(1)}};
  put(refund);
  reopen();
  refund.reason = "chipped";
  refund.legs[0].amount = decimal("4.00");
  EXPECT_EQ(describe_fully(put(refund).refunds),
            Lines{"1000000 a 50 reason broken items [mug 1] legs [fee 4]"});
  RefundOrder without_legs = refund;
  without_legs.legs.clear();
  EXPECT_EQ(effect_of(without_legs), "ref_conflict");
  refund.items.clear();
  EXPECT_EQ(effect_of(refund), "ref_conflict");
}

}  // namespace
}  // namespace orderbase
