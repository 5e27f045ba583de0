#include <atomic>

#include "store/contract/money.h"
#include "store/contract/together.h"
#include "store/expiry.h"

namespace orderbase {
namespace {

class ConcurrentMoney : public MoneyContract {
 protected:
  void SetUp() override { must(open()); }

  // A sharded store guards only an order's buyer, so there the stock takes that place.
  static CreateOrder claim_of_a_mug(const std::string& customer) {
    if (!GetParam().is_sharded)
      return create({.buyer = customer, .hold = true, .legs = LegList{stock_leg("1")}});
    return create(
        {.buyer = "stock:mug", .seller = customer, .symbol = "MUG", .amount = "1", .hold = true});
  }

  static PatchOrder while_pending(OrderId id, const char* status) {
    return {.id = id, .status = status, .if_status = "pending"};
  }

  Balance only_balance_of(std::string_view party) {
    return must(store().balances(party, std::nullopt)).at(0);
  }

  void expect_sums_of_zero() {
    std::map<std::string, Decimal> sums;
    for (const Account& account : accounts_all({.limit = 1000}))
      sums[account.balance.symbol] += account.balance.balance;
    for (const auto& [symbol, sum] : sums) EXPECT_EQ(sum, Decimal()) << symbol;
  }
};

ON_EVERY_STORE(ConcurrentMoney);

TEST_P(ConcurrentMoney, TenThousandBuyersRaceForAHundredUnits) {
  fund("stock:mug", "100", "MUG");
  enact(floor_for("stock:mug", "0"));
  const OutcomeCounts counts = count_together(25, [&](int thread) {
    Lines outcomes;
    // The first batches are small, so that many of them share the stock.
    for (std::size_t size = 1; outcomes.size() < 400; size += 2) {
      Batch batch;
      for (std::size_t i = 0; i < size; ++i)
        batch.commands.emplace_back(
            claim_of_a_mug("c" + std::to_string(thread * 400 + outcomes.size() + i)));
      for (const auto& outcome : must(store().write_and_wait(batch)))
        outcomes.push_back(describe(outcome));
    }
    return outcomes;
  });
  EXPECT_EQ(counts, (OutcomeCounts{{"created", 100}, {"insufficient_funds", 9900}}));
  reopen();
  EXPECT_EQ(funds("stock:mug"), Lines{"MUG 100 held 100"});
  EXPECT_EQ(changes_since("").size(), 101U);
}

TEST_P(ConcurrentMoney, NoBasketIsHalfPaidAgainstACancel) {
  int paid_baskets = 0;
  for (int basket = 0; basket < 40; ++basket) {
    std::vector<Command> orders;
    for (const char* seller : {"shop", "mill", "stall"})
      orders.emplace_back(create({.seller = seller, .hold = true, .legs = LegList{fee_leg("1")}}));
    const std::vector<OrderId> ids = put_all(orders);
    Batch payment{.atomic = true};
    for (const OrderId id : ids) payment.commands.emplace_back(while_pending(id, "paid"));
    bool is_paid = false;
    bool is_cancelled = false;
    std::vector<std::function<void()>> tasks{
        [&] { is_paid = store().write_and_wait(payment).has_value(); },
        [&] { is_cancelled = send(while_pending(ids[basket % 3], "cancelled")).has_value(); }};
    std::swap(tasks[0], tasks[basket % 2]);
    run_together(tasks);
    ASSERT_NE(is_paid, is_cancelled);
    for (const OrderId id : ids) ASSERT_EQ(get(id).status() == "paid", is_paid);
    paid_baskets += is_paid ? 1 : 0;
  }
  EXPECT_EQ(only_balance_of("ann").balance, Decimal(-30 * paid_baskets));
  EXPECT_EQ(only_balance_of("ann").held, Decimal(20 * (40 - paid_baskets)));
  expect_sums_of_zero();
}

TEST_P(ConcurrentMoney, OneBatchRefFromTwelveThreadsIsPaidOnce) {
  for (int ref = 0; ref < 10; ++ref) {
    const Batch batch = batch_with_ref(std::to_string(ref), {create({.status = "paid"})});
    EXPECT_EQ(
        count_together(12, [&](int) { return describe(must(store().write_and_wait(batch))); }),
        (OutcomeCounts{{"created", 1}, {"unchanged", 11}}));
  }
  EXPECT_EQ(balances("shop"), Lines{"GBP 100.00"});
}

TEST_P(ConcurrentMoney, NoRuledAccountPassesItsFloor) {
  fund("ann", "50");
  enact(floor_for("ann", "-20"));
  OutcomeCounts counts = count_together(6, [&](int thread) {
    Lines outcomes;
    for (int round = 0; round < 20; ++round) {
      if (thread == 0 && round % 4 == 0) fund("ann", "7");
      const Result<Outcome> hold = send(create({.amount = "7", .hold = true}));
      EXPECT_GE(only_balance_of("ann").available(), Decimal(-20));
      const char* next = round % 3 == 2 ? "paid" : "cancelled";
      outcomes.push_back(hold ? put(while_pending(hold->id, next)).status() : describe(hold));
    }
    return outcomes;
  });
  EXPECT_GT(counts["insufficient_funds"], 0);
  EXPECT_GT(counts["paid"], 0);
  EXPECT_EQ(counts["paid"] + counts["cancelled"] + counts["insufficient_funds"], 120);
  EXPECT_EQ(funds("ann"), Lines{"GBP " + std::to_string(85 - 7 * counts["paid"]) + " held 0"});
}

TEST_P(ConcurrentMoney, AnOrderIsCapturedOrSweptButNeverBoth) {
  std::atomic<std::uint64_t> swept = 0;
  int captured = 0;
  for (int round = 0; round < 15; ++round) {
    const Timestamp deadline = now() + 10;
    const std::vector<OrderId> ids = put_all(std::vector<Command>(
        6, create({.hold = true, .expires_at = deadline, .legs = LegList{stock_leg("1")}})));
    // The first capture comes in time, the last one too late, and the others race.
    Lines effects{effect_of(PatchOrder{.id = ids[0], .status = "paid"})};
    const auto sweep = [&] {
      set_time(deadline);
      swept += must(sweep_due_orders(store()));
    };
    run_together({sweep, sweep, [&] {
                    for (std::size_t i = 1; i + 1 < ids.size(); ++i)
                      effects.push_back(effect_of(PatchOrder{.id = ids[i], .status = "paid"}));
                  }});
    effects.push_back(effect_of(PatchOrder{.id = ids.back(), .status = "paid"}));
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const Order order = get(ids[i]);
      ASSERT_EQ(order.version(), 2U);
      ASSERT_EQ(effects[i], order.history[1].expired ? "invalid_transition" : "updated");
      captured += order.history[1].expired ? 0 : 1;
    }
  }
  EXPECT_EQ(swept, 90U - captured);
  EXPECT_EQ(funds("stock:mug"), Lines{"MUG " + std::to_string(-captured) + " held 0"});
  expect_sums_of_zero();
}

TEST_P(ConcurrentMoney, AStatementNeverChangesOnceItsBooksAreClosed) {
  const auto statement = [&] {
    return describe_fully(entries_all({.party = "platform", .at = {.to = 1000}, .limit = 1000}));
  };
  std::atomic<std::size_t> accepted = 0;
  Lines at_closing;
  OutcomeCounts counts = count_together(5, [&](int thread) {
    if (thread == 0) {
      EXPECT_TRUE(eventually([&] { return accepted >= 40; }));
      enact(CloseBooks{1000});
      at_closing = statement();
      return Lines();
    }
    std::string outcome = "created";
    for (int i = 0; i < 100'000 && outcome == "created"; ++i) {
      outcome = effect_of(create({.buyer = "b" + std::to_string(thread + i),
                                  .status = "paid",
                                  .created_at = i * 37 % 1000,
                                  .legs = LegList{fee_leg("1")}}));
      accepted += outcome == "created" ? 1 : 0;
    }
    return Lines{outcome};
  });
  EXPECT_EQ(counts, (OutcomeCounts{{"period_closed", 4}}));
  put(create({.status = "paid", .created_at = 1000, .legs = LegList{fee_leg("1")}}));
  reopen();
  EXPECT_EQ(at_closing.size(), accepted);
  EXPECT_EQ(statement(), at_closing);
}

}  // namespace
}  // namespace orderbase
