#include <algorithm>
#include <array>

#include "store/contract/contract.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(Mirroring);

TEST_P(Mirroring, NeedsARefAndAnUpdateTime) {
  EXPECT_EQ(fault_of(send(mirror({}))), "invalid_parameter updated_at");
  CreateOrder nameless = mirror({.updated_at = 10});
  nameless.ref.reset();
  EXPECT_EQ(fault_of(send(nameless)), "invalid_parameter ref");
}

TEST_P(Mirroring, AppliesOnlyWhatIsLaterOrFurtherOn) {
  EXPECT_EQ(effect_of(mirror({.status = "paid", .updated_at = 20})), "created");
  EXPECT_EQ(effect_of(mirror({.status = "shipped", .updated_at = 19})), "unchanged");
  EXPECT_EQ(effect_of(mirror({.status = "pending", .updated_at = 20})), "unchanged");
  EXPECT_EQ(effect_of(mirror({.status = "paid", .detail = padding(1), .updated_at = 20})),
            "unchanged");
  EXPECT_EQ(effect_of(mirror({.status = "shipped", .updated_at = 20})), "updated");
  EXPECT_EQ(effect_of(mirror({.status = "shipped", .updated_at = 25})), "unchanged");
  EXPECT_EQ(describe(put(mirror({.status = "completed", .updated_at = 30})).history),
            (Lines{"20 paid 10.00", "20 shipped 10.00", "30 completed 10.00"}));
}

TEST_P(Mirroring, EveryOrderOfArrivalEndsTheSame) {
  const std::vector<Draft> events = {
      {.amount = "9", .status = "pending", .created_at = 10, .updated_at = 10},
      {.status = "paid", .created_at = 10, .updated_at = 20},
      {.status = "shipped", .created_at = 10, .updated_at = 20},
      {.status = "shipped", .refunded = "3", .created_at = 10, .updated_at = 30}};
  std::vector<std::size_t> arrival = {0, 1, 2, 3};
  std::vector<Command> commands;
  do {
    const std::string ref = std::to_string(commands.size());
    for (const std::size_t index : arrival) {
      Draft event = events[index];
      event.ref = ref;
      commands.emplace_back(mirror(event));
    }
  } while (std::ranges::next_permutation(arrival).found);
  put_all(commands);
  put_all(commands);
  const std::vector<Order> orders = list_all({.filter = {.buyer = "ann"}});
  EXPECT_EQ(orders.size(), 24U);
  for (const Order& order : orders) EXPECT_EQ(describe(order.history.back()), "30 shipped 7.00");
  EXPECT_EQ(balances("shop"), Lines{"GBP 168.00"});
}

TEST_P(Mirroring, AMessageThatChangesNothingStillKeepsOutOlderOnes) {
  const OrderId id = put(mirror({.status = "paid", .updated_at = 10})).id;
  EXPECT_EQ(effect_of(mirror({.status = "paid", .detail = "", .updated_at = 30})), "unchanged");
  reopen();
  EXPECT_EQ(effect_of(mirror({.detail = padding(1), .updated_at = 20})), "unchanged");
  EXPECT_EQ(describe(get(id).history), Lines{"10 paid 10.00"});
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"});
  EXPECT_EQ(total({.seller = "shop"}), 1U);
  EXPECT_EQ(effect_of(mirror({.status = "shipped", .updated_at = 30})), "updated");
  EXPECT_EQ(differences(), Lines{});
}

TEST_P(Mirroring, MaySkipStatusesButNotGoBack) {
  put(mirror({.status = "pending", .updated_at = 10}));
  const Order order = put(mirror({.status = "refunded", .updated_at = 20}));
  EXPECT_EQ(describe(order.history), (Lines{"10 pending 0", "20 refunded 0"}));
  EXPECT_EQ(describe(order.refunds), Lines{"20 - 10.00"});
  EXPECT_EQ(effect_of(mirror({.status = "paid", .updated_at = 30})), "invalid_transition");
}

TEST_P(Mirroring, ARiseInRefundedIsARefund) {
  put(mirror({.status = "paid", .refunded = "1", .updated_at = 10}));
  EXPECT_EQ(describe(put(mirror({.refunded = "3.5", .updated_at = 20})).refunds),
            (Lines{"10 - 1", "20 - 2.5"}));
  EXPECT_EQ(ledger("ann"), (Lines{"10 shop GBP -9.00 = -9.00", "20 shop GBP 2.50 = -6.50"}));
  EXPECT_EQ(effect_of(mirror({.refunded = "3", .updated_at = 30})), "invalid_transition");
  EXPECT_FALSE(send(mirror({.refunded = "11", .updated_at = 30})));
}

TEST_P(Mirroring, RefundingTheRestMakesTheOrderRefundedWhateverItIsCalled) {
  put(mirror({.status = "paid", .updated_at = 10}));
  EXPECT_EQ(put(mirror({.status = "paid", .refunded = "10", .updated_at = 20})).status(),
            "refunded");
  EXPECT_EQ(effect_of(mirror({.status = "shipped", .refunded = "10", .updated_at = 30})),
            "unchanged");
}

TEST_P(Mirroring, ReplacesWhatIsGivenAndLeavesTheRest) {
  put(mirror(
      {.type = "trade", .items = one_item("mug", "1"), .detail = R"({"a":1})", .updated_at = 10}));
  Order order = put(mirror({.amount = "12", .detail = R"({"b":2})", .updated_at = 20}));
  EXPECT_EQ((Lines{order.type, order.amount.to_string(), order.detail, describe(order.items)}),
            (Lines{"trade", "12", R"({"b":2})", describe(one_item("mug", "1"))}));
  order = put(mirror({.amount = "12", .status = "paid", .items = Items(), .updated_at = 30}));
  EXPECT_EQ(order.detail, R"({"b":2})");
  EXPECT_TRUE(order.items.empty());
  EXPECT_EQ(effect_of(mirror({.amount = "13", .updated_at = 40})), "invalid_transition");
}

TEST_P(Mirroring, AnotherIdentityIsAConflictOnlyWhenNewer) {
  const OrderId id = put(mirror({.created_at = 5, .updated_at = 10})).id;
  for (Draft other : {Draft{.type = "trade"}, Draft{.symbol = "USD"}, Draft{.created_at = 6}}) {
    other.updated_at = 9;
    EXPECT_EQ(effect_of(mirror(other)), "unchanged");
    other.updated_at = 11;
    const Result<Outcome> outcome = send(mirror(other));
    ASSERT_EQ(describe(outcome), "ref_conflict");
    EXPECT_EQ(outcome.error().order_id, id);
  }
}

TEST_P(Mirroring, RefusesARefundOrATimePastTheLimits) {
  CreateOrder order = mirror({.status = "paid", .updated_at = 10});
  order.refunded = decimal(std::string(38, '9')) + Decimal(1);
  EXPECT_EQ(fault_of(send(order)), "invalid_parameter refunded");
  EXPECT_EQ(fault_of(send(mirror({.updated_at = -2}))), "invalid_parameter updated_at");
}

TEST_P(Mirroring, TheOriginalCreateStillRepeats) {
  put(create({.ref = "m", .created_at = 10}));
  put(mirror({.amount = "12", .status = "paid", .updated_at = 20}));
  EXPECT_EQ(effect_of(create({.ref = "m"})), "unchanged");
}

TEST_P(Mirroring, AtAnEqualTimeTheHigherRefundedAndTheFurtherStatusStandInAnyOrder) {
  const std::array<Draft, 4> copies{
      Draft{.status = "paid", .refunded = "0"}, Draft{.status = "paid", .refunded = "3"},
      Draft{.status = "paid", .refunded = "5"}, Draft{.status = "shipped", .refunded = "3"}};
  std::array<std::size_t, 4> turns{0, 1, 2, 3};
  int trial = 0;
  do {
    std::vector<Command> commands;
    for (const std::size_t turn : turns) {
      Draft copy = copies.at(turn);
      copy.ref = std::to_string(trial);
      copy.updated_at = 7;
      commands.emplace_back(mirror(copy));
    }
    const Order order = get(put_all(commands).front());
    EXPECT_EQ(order.status() + " " + order.settled().to_string(), "shipped 5.00") << trial;
    put_all(commands);
    EXPECT_EQ(get(order.id).version(), order.version()) << trial;
    ++trial;
  } while (std::ranges::next_permutation(turns).found);
}

TEST_P(Mirroring, ARefundOfANegativeAmountIsNeverUndone) {
  put(mirror({.amount = "-5", .status = "refunded", .updated_at = 7}));
  EXPECT_EQ(effect_of(mirror({.amount = "-5", .refunded = "0", .updated_at = 7})), "unchanged");
  EXPECT_EQ(effect_of(mirror({.amount = "-5", .refunded = "0", .updated_at = 8})),
            "invalid_transition");
}

}  // namespace
}  // namespace orderbase
