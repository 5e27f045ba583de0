#include "orders/limits.h"
#include "store/contract/contract.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(Patches);
CONTRACT_SUITE(Refunds);
CONTRACT_SUITE(VersionLimit);

TEST_P(Patches, EachMoveIsAVersionAndOnlyChangesOfSettledArePosted) {
  const OrderId id = put(create({.created_at = 10})).id;
  put(PatchOrder{.id = id, .status = "paid", .updated_at = 20});
  put(PatchOrder{.id = id, .status = "shipped", .updated_at = 20});
  put(PatchOrder{.id = id, .status = "cancelled"});
  EXPECT_EQ(describe(get(id).history),
            (Lines{"10 pending 0", "20 paid 10.00", "20 shipped 10.00", "1000000 cancelled 0"}));
  EXPECT_EQ(ledger("ann"), (Lines{"20 shop GBP -10.00 = -10.00", "1000000 shop GBP 10.00 = 0.00"}));
}

TEST_P(Patches, NeverTakeAnOrderBackwards) {
  const std::vector<std::pair<std::string, std::string>> moves = {{"paid", "pending"},
                                                                  {"pending", "refunded"},
                                                                  {"delivered", "cancelled"},
                                                                  {"cancelled", "paid"},
                                                                  {"refunded", "completed"}};
  for (const auto& [from, to] : moves) {
    const Order order = put(create({.status = from}));
    EXPECT_EQ(effect_of(PatchOrder{.id = order.id, .status = to, .detail = R"({"a":1})"}),
              "invalid_transition");
    EXPECT_EQ(describe(get(order.id)), describe(order));
  }
}

TEST_P(Patches, MergeTheDetail) {
  const OrderId id = put(create({.status = "cancelled", .detail = R"({"z":{"a":1},"y":2})"})).id;
  put(PatchOrder{.id = id, .detail = R"({"y":null,"z":{"b":1.50}})"});
  EXPECT_EQ(get(id).detail, R"({"z":{"a":1,"b":1.50}})");
  EXPECT_EQ(put(PatchOrder{.id = id, .detail = "null"}).detail, "");
}

TEST_P(Patches, CannotGrowAnOrderPastItsLimit) {
  const OrderId id = put(create({.detail = padding(kMaxOrderBytes / 2)})).id;
  EXPECT_EQ(
      effect_of(PatchOrder{.id = id, .detail = "{\"b\":" + padding(kMaxOrderBytes / 2) + "}"}),
      "too_large");
}

TEST_P(Patches, AmountAndItemsChangeOnlyWhileNothingIsSettled) {
  const OrderId id = put(create()).id;
  put(PatchOrder{
      .id = id, .status = "paid", .amount = decimal("7.5"), .items = one_item("mug", "7.5")});
  EXPECT_EQ(balances("shop"), Lines{"GBP 7.5"});
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .amount = decimal("8")}), "invalid_transition");
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .items = Items()}), "invalid_transition");
  put(PatchOrder{.id = id, .status = "refunded"});
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .amount = decimal("8")}), "invalid_transition");
}

TEST_P(Patches, OneThatChangesNothingMakesNoVersion) {
  const Order order =
      put(create({.status = "paid", .items = one_item("mug", "2.50"), .detail = R"({"a":1})"}));
  EXPECT_EQ(effect_of(PatchOrder{.id = order.id}), "unchanged");
  EXPECT_EQ(effect_of(PatchOrder{.id = order.id,
                                 .status = "paid",
                                 .detail = R"({"a":1,"absent":null})",
                                 .amount = decimal("10"),
                                 .items = one_item("mug", "2.5"),
                                 .updated_at = kNow + 1}),
            "unchanged");
  EXPECT_EQ(describe(get(order.id)), describe(order));
}

TEST_P(Patches, TimeNeverRunsBackwards) {
  const OrderId id = put(create({.created_at = kNow + 50})).id;
  EXPECT_EQ(fault_of(send(PatchOrder{.id = id, .status = "paid", .updated_at = kNow + 49})),
            "invalid_parameter updated_at");
  EXPECT_EQ(put(PatchOrder{.id = id, .status = "paid"}).updated_at(), kNow + 50);
}

TEST_P(Patches, ConditionsMustHoldEvenIfNothingWouldChange) {
  const OrderId id = put(create()).id;
  const PatchOrder pay{.id = id, .status = "paid", .if_version = 1, .if_status = "pending"};
  EXPECT_EQ(effect_of(pay), "updated");
  EXPECT_EQ(effect_of(pay), "version_conflict");
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .if_status = "pending"}), "version_conflict");
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .if_version = (std::uint64_t{1} << 32) + 2}),
            "version_conflict");
}

TEST_P(Patches, FaultsAreReportedInAFixedOrder) {
  const OrderId id = put(create({.status = "paid"})).id;
  PatchOrder patch{.id = id + 1, .status = "lost", .updated_at = 1, .if_version = 9};
  EXPECT_EQ(fault_of(send(patch)), "invalid_parameter status");
  patch.status = "pending";
  EXPECT_EQ(effect_of(patch), "not_found");
  patch.id = id;
  EXPECT_EQ(effect_of(patch), "version_conflict");
  patch.if_version.reset();
  EXPECT_EQ(fault_of(send(patch)), "invalid_parameter updated_at");
  patch.updated_at.reset();
  EXPECT_EQ(effect_of(patch), "invalid_transition");
}

TEST_P(Refunds, RefundingTheRestMakesTheOrderRefunded) {
  const OrderId id = put(create({.status = "paid", .created_at = 10})).id;
  put(RefundOrder{id, "a", decimal("2.5"), 20});
  const Order order = put(RefundOrder{id, "b", decimal("7.500"), 30});
  EXPECT_EQ(describe(order.history), (Lines{"10 paid 10.00", "20 paid 7.50", "30 refunded 0"}));
  EXPECT_EQ(describe(order.refunds), (Lines{"20 a 2.5", "30 b 7.500"}));
  EXPECT_EQ(order.refunded.to_string(), "10.000");
  EXPECT_EQ(ledger("shop"), (Lines{"10 ann GBP 10.00 = 10.00", "20 ann GBP -2.50 = 7.50",
                                   "30 ann GBP -7.50 = 0.00"}));
}

TEST_P(Refunds, EnteringRefundedRefundsWhatIsLeft) {
  const OrderId id = put(create({.status = "completed", .refunded = "4", .created_at = 10})).id;
  const Order order = put(PatchOrder{.id = id, .status = "refunded", .updated_at = 20});
  EXPECT_EQ(describe(order.refunds), (Lines{"10 - 4", "20 - 6.00"}));
  EXPECT_EQ(order.refunded, order.amount);
  EXPECT_EQ(balances("ann"), Lines{"GBP 0.00"});
}

TEST_P(Refunds, ARepeatPaysNothingEvenOnceAllIsRefunded) {
  const OrderId id = put(create({.status = "paid"})).id;
  EXPECT_EQ(effect_of(RefundOrder{id, "a", decimal("4"), kNow}), "updated");
  EXPECT_EQ(effect_of(RefundOrder{id, "a", decimal("4.00")}), "unchanged");
  EXPECT_EQ(effect_of(RefundOrder{id, "a", decimal("5")}), "ref_conflict");
  EXPECT_EQ(balances("shop"), Lines{"GBP 6.00"});
  put(RefundOrder{id, "b", decimal("6"), kNow + 1});
  reopen();
  EXPECT_EQ(effect_of(RefundOrder{id, "a", decimal("4"), kNow}), "unchanged");
  EXPECT_EQ(get(id).version(), 3U);
}

TEST_P(Refunds, MustBePositiveAndWithinWhatIsSettled) {
  const OrderId id = put(create({.status = "paid", .refunded = "1"})).id;
  EXPECT_EQ(fault_of(send(RefundOrder{id, "a", decimal("0")})), "invalid_parameter amount");
  EXPECT_EQ(fault_of(send(RefundOrder{id, "a", decimal("-1")})), "invalid_parameter amount");
  EXPECT_EQ(fault_of(send(RefundOrder{id, "", decimal("1")})), "invalid_parameter ref");
  EXPECT_EQ(fault_of(send(RefundOrder{id, "a", decimal("1"), kNow - 1})), "invalid_parameter at");
  EXPECT_EQ(effect_of(RefundOrder{id, "a", decimal("9.001")}), "refund_exceeds_amount");
  EXPECT_EQ(effect_of(RefundOrder{id + 1, "a", decimal("1")}), "not_found");
  for (const Draft& draft : {Draft{}, Draft{.amount = "-5", .status = "paid"}}) {
    EXPECT_EQ(effect_of(RefundOrder{put(create(draft)).id, "a", decimal("1")}),
              "refund_exceeds_amount");
  }
}

TEST_P(VersionLimit, LeavesOnlyTheMoveToAFinalStatus) {
  const OrderId id = put(create({.ref = "m", .status = "paid"})).id;
  std::vector<Command> patches;
  for (std::size_t version = 2; version <= kMaxVersions; ++version) {
    patches.emplace_back(PatchOrder{.id = id, .detail = "{\"n\":" + std::to_string(version) + "}"});
  }
  put_all(patches);
  EXPECT_EQ(effect_of(patches.back()), "unchanged");
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .status = "shipped"}), "too_many_versions");
  EXPECT_EQ(effect_of(RefundOrder{id, "part", decimal("1")}), "too_many_versions");
  EXPECT_EQ(effect_of(mirror({.status = "shipped", .updated_at = kNow + 1})), "too_many_versions");
  EXPECT_EQ(put(RefundOrder{id, "all", decimal("10")}).version(), kMaxVersions + 1);
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .status = "refunded", .detail = "null"}),
            "too_many_versions");
  EXPECT_EQ(balances("ann"), Lines{"GBP 0.00"});
}

TEST_P(Refunds, TakeAVersionExceptInARepeat) {
  const OrderId id = put(create({.status = "paid"})).id;
  const auto refund = [id](const char* ref) {
    return RefundOrder{.id = id, .ref = ref, .amount = decimal("4"), .if_version = 1};
  };
  EXPECT_EQ(effect_of(refund("one tab")), "updated");
  EXPECT_EQ(effect_of(refund("another tab")), "version_conflict");
  EXPECT_EQ(effect_of(refund("one tab")), "unchanged");
  EXPECT_EQ(balances("shop"), Lines{"GBP 6.00"});
}

}  // namespace
}  // namespace orderbase
