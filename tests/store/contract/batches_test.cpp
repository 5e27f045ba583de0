#include <future>

#include "orders/limits.h"
#include "store/contract/contract.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(Batches);
CONTRACT_SUITE(Funds);

CreateOrder deposit(const std::string& amount, Timestamp at = Driver::kNow) {
  return create(
      {.buyer = "bank", .seller = "ann", .amount = amount, .status = "paid", .created_at = at});
}

CreateOrder payment(const std::string& amount) {
  return create({.amount = amount, .status = "paid", .require_funds = true});
}

TEST_P(Batches, AConflictInsideAnAtomicOneNamesNoId) {
  const BatchResult refused = store().write_and_wait(
      {.commands = {create({.ref = "r"}), create({.ref = "r", .amount = "2"})}, .atomic = true});
  ASSERT_EQ(fault_of(refused), "ref_conflict orders[1].ref");
  EXPECT_EQ(refused.error().order_id, std::nullopt);
}

TEST_P(Batches, ALargeOrderIsReturnedOnlyIfTheCallerHasRoom) {
  const OrderId small = put(create()).id;
  const OrderId large = put(create({.detail = padding(100'000)})).id;
  const auto outcomes = must(store().write_and_wait(
      {.commands = {PatchOrder{.id = small, .status = "paid"},
                    PatchOrder{.id = large, .status = "paid"}},
       .return_orders = true,
       .admit_large_order = []() -> Result<> { return Error{ErrorCode::kOverloaded}; }}));
  EXPECT_EQ(describe(outcomes), (Lines{"updated", "overloaded"}));
  EXPECT_EQ(get(large).status(), "pending");
}

TEST_P(Batches, SmallCommandsAboutTooManyLargeOrdersAreRefused) {
  const OrderId id = put(create({.detail = padding(1'000'000)})).id;
  const auto outcomes = must(store().write_and_wait({.commands = {100, PatchOrder{.id = id}}}));
  EXPECT_EQ(describe(outcomes.front()), "unchanged");
  EXPECT_EQ(describe(outcomes.back()), "too_large");
}

TEST_P(Batches, EachCommandSeesThoseBeforeItAndARefusalStopsNoOther) {
  const OrderId id = put(create()).id;
  const auto outcomes = must(store().write_and_wait(
      {.commands = {create({.ref = "m"}), create({.ref = "m"}), create({.ref = "m", .amount = "1"}),
                    mirror({.status = "paid", .updated_at = kNow}), create({.buyer = ""}),
                    PatchOrder{.id = id, .status = "paid"}, RefundOrder{id, "a", decimal("1")}},
       .return_orders = true}));
  ASSERT_EQ(describe(outcomes), (Lines{"created", "unchanged", "ref_conflict", "updated",
                                       "invalid_parameter", "updated", "updated"}));
  EXPECT_EQ(outcomes[1]->id, outcomes[0]->id);
  EXPECT_EQ(outcomes[2].error().order_id, outcomes[0]->id);
  EXPECT_EQ(outcomes[0]->order->status(), "pending");
  EXPECT_EQ(outcomes[5]->order->version(), 2U);
  EXPECT_EQ(balances("shop"), Lines{"GBP 19.00"});
}

TEST_P(Batches, MayBeEmptyOrAsLargeAsTheLimit) {
  EXPECT_TRUE(must(store().write_and_wait({})).empty());
  const auto outcomes = must(store().write_and_wait(
      {.commands = std::vector<Command>(kMaxBatchOrders, create()), .atomic = true}));
  EXPECT_EQ(outcomes.size(), kMaxBatchOrders);
  EXPECT_EQ(must(outcomes.back()).order, nullptr);
  EXPECT_EQ(total({.seller = "shop"}), kMaxBatchOrders);
}

TEST_P(Batches, AFailedAtomicOneLeavesNoTrace) {
  const Order before = put(create());
  const std::string cursor = must(store().changes(ChangeFeed::kFromNow, 1)).next_cursor;
  std::vector<Command> commands(200, create({.status = "paid"}));
  commands[0] = create({.ref = "r"});
  commands[1] = PatchOrder{.id = before.id, .status = "paid"};
  commands[198] = create({.status = "lost"});
  commands[199] = create({.buyer = ""});
  EXPECT_EQ(fault_of(store().write_and_wait({.commands = commands, .atomic = true})),
            "invalid_parameter orders[198].status");

  EXPECT_EQ(describe(list_all({.filter = {.party = "ann"}})), Lines{describe(before)});
  EXPECT_EQ(balances("shop"), Lines{});
  EXPECT_TRUE(changes_since(cursor).empty());
  const Order after = put(create({.ref = "r", .amount = "1"}));
  reopen();
  EXPECT_EQ(describe(changes_since("")), (Lines{describe(before), describe(after)}));
}

TEST_P(Batches, ThoseSentWithoutWaitingAreDecidedInOrderAndUndoneAlone) {
  const std::vector<std::vector<Command>> steps = {
      {deposit("5")}, {payment("5"), payment("1")}, {payment("5")}};
  std::vector<std::promise<BatchResult>> replies(150);
  for (std::size_t i = 0; i < replies.size(); ++i) {
    store().write(
        {.commands = steps[i % 3], .atomic = true},
        [&reply = replies[i]](BatchResult result) { reply.set_value(std::move(result)); });
  }
  for (std::size_t i = 0; i < replies.size(); ++i) {
    EXPECT_EQ(code_of(replies[i].get_future().get()), i % 3 == 1 ? "insufficient_funds" : "ok")
        << i;
  }
  EXPECT_EQ(balances("ann"), Lines{"GBP 0"});
  EXPECT_EQ(balances("shop"), Lines{"GBP 250"});
}

TEST_P(Funds, ADebitMayReachZeroButNotPassIt) {
  EXPECT_EQ(effect_of(payment("0.01")), "insufficient_funds");
  put(deposit("10"));
  EXPECT_EQ(effect_of(payment("10.000000000000000001")), "insufficient_funds");
  EXPECT_EQ(effect_of(payment("10.00")), "created");
  EXPECT_EQ(total({.buyer = "ann"}), 1U);
}

TEST_P(Funds, AreInOneSymbolAndFromAnyTime) {
  put(deposit("10", kLatestTime));
  EXPECT_EQ(effect_of(create({.symbol = "USD", .status = "paid", .require_funds = true})),
            "insufficient_funds");
  EXPECT_EQ(effect_of(create({.status = "paid", .created_at = 0, .require_funds = true})),
            "created");
}

TEST_P(Funds, AreCheckedWhenTheCommandThatAsksPosts) {
  const OrderId id = put(create({.require_funds = true})).id;
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .status = "paid", .require_funds = true}),
            "insufficient_funds");
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .status = "paid"}), "updated");
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .status = "shipped", .require_funds = true}), "updated");

  put(mirror({.updated_at = 1}));
  EXPECT_EQ(effect_of(mirror({.status = "paid", .updated_at = 2, .require_funds = true})),
            "insufficient_funds");
}

TEST_P(Funds, NeverRefuseWhatLowersNoBalance) {
  put(create({.amount = "100", .status = "paid"}));
  EXPECT_EQ(effect_of(payment("0")), "created");
  EXPECT_EQ(effect_of(create({.seller = "ann", .status = "paid", .require_funds = true})),
            "created");
}

TEST_P(Funds, GuardTheSellerToo) {
  const OrderId id = put(mirror({.status = "paid", .updated_at = 1})).id;
  put(create({.buyer = "shop", .seller = "bank", .amount = "7", .status = "paid"}));
  const auto refund = [id](const char* amount) {
    return RefundOrder{.id = id, .ref = amount, .amount = decimal(amount), .require_funds = true};
  };
  const std::vector<Command> overdrafts{
      payment("-3.01"), refund("3.01"),
      PatchOrder{.id = id, .status = "cancelled", .require_funds = true},
      mirror({.refunded = "3.01", .updated_at = 2, .require_funds = true})};
  for (const Command& command : overdrafts) {
    EXPECT_EQ(effect_of(command), GetParam().is_sharded ? "unsupported" : "insufficient_funds")
        << describe(command);
  }
  EXPECT_EQ(balances("shop"), Lines{"GBP 3.00"});
  EXPECT_EQ(effect_of(refund("2")), GetParam().is_sharded ? "unsupported" : "updated");
  EXPECT_EQ(effect_of(payment("-1")), GetParam().is_sharded ? "unsupported" : "created");
}

TEST_P(Funds, CountWhatThePartyHasRefundedAsASeller) {
  const OrderId id = put(deposit("10")).id;
  ASSERT_EQ(balances("ann"), Lines{"GBP 10"});
  put(RefundOrder{id, "back", decimal("10")});
  EXPECT_EQ(effect_of(payment("10")), "insufficient_funds");
}

TEST_P(Funds, ARepeatedPaymentNeedsNone) {
  put(deposit("10"));
  const CreateOrder pay = create({.ref = "r", .status = "paid", .require_funds = true});
  EXPECT_EQ(effect_of(pay), "created");
  EXPECT_EQ(effect_of(pay), "unchanged");
}

TEST_P(Funds, CountEarlierCommandsOfTheSameBatch) {
  const auto outcomes = must(store().write_and_wait(
      {.commands = {payment("4"), deposit("10"), payment("4"), payment("7"), payment("6")}}));
  EXPECT_EQ(describe(outcomes),
            (Lines{"insufficient_funds", "created", "created", "insufficient_funds", "created"}));
}

}  // namespace
}  // namespace orderbase
