#include <algorithm>
#include <atomic>
#include <map>

#include "store/contract/contract.h"
#include "store/contract/together.h"

namespace orderbase {
namespace {

class Concurrent : public Contract {
 protected:
  void SetUp() override { must(open()); }

  // Sends the command from this many threads at once, and counts each kind of outcome.
  OutcomeCounts race(std::size_t threads, const Command& command) {
    return count_together(threads, [&](int) { return Lines{effect_of(command)}; });
  }
};

// After every write the shop has as many paid orders in GBP as in USD, each of one unit, and none
// is pending. So an answer that mixes two snapshots is detected.
class ConcurrentTraffic : public Concurrent {
 protected:
  static constexpr int kRounds = 75;

  // Each observer runs over and over until two writers have finished.
  void observe_writers(const std::vector<std::function<void()>>& observers) {
    std::atomic<int> writing = 2;
    std::vector<std::function<void()>> tasks;
    for (const char* buyer : {"ann", "bob"}) {
      tasks.emplace_back([&, buyer] {
        EXPECT_NO_THROW(write_pairs(buyer));
        --writing;
      });
    }
    for (const auto& observe : observers) {
      tasks.emplace_back([&] {
        do observe();
        while (writing > 0 && !HasFailure());
      });
    }
    run_together(tasks);
    EXPECT_EQ(balances("shop"), (Lines{"GBP 100", "USD 100"}));
  }

  void read_orders() {
    const std::uint64_t acknowledged = acknowledged_;
    const OrderPage page = must(store().list(
        {.filter = {.seller = "shop", .statuses = {"paid"}}, .limit = 1000, .with_total = true}));
    EXPECT_EQ(page.total, page.orders.size());
    EXPECT_EQ(2U * std::ranges::count(page.orders, "GBP", &Order::symbol), page.orders.size());
    for (const Order& order : page.orders) EXPECT_EQ(order.status(), "paid");
    EXPECT_GE(total({.party = "shop"}), acknowledged);
    for (const Count& count : must(store().counts({.party = "shop"}, CountBy::kStatus))) {
      EXPECT_TRUE(count.value != "pending" && count.count % 2 == 0) << describe(count);
    }
  }

  void read_money() {
    const std::vector<Balance> sums = must(store().balances("shop", std::nullopt));
    if (sums.empty()) return;
    EXPECT_EQ(sums.at(0).balance, sums.at(1).balance);
    const LedgerQuery query{.party = "shop", .direction = Direction::kOldestFirst, .limit = 1000};
    std::map<std::string, Decimal> running;
    for (const LedgerEntry& entry : must(store().entries(query)).entries) {
      ASSERT_EQ(entry.balance, running[entry.symbol] += entry.amount);
    }
    EXPECT_EQ(running["GBP"], running["USD"]);
  }

 private:
  // Pays pairs of orders at scattered times, and cancels every third pair.
  void write_pairs(const std::string& buyer) {
    for (int round = 0; round < kRounds; ++round) {
      std::vector<Command> pair;
      add_pair(pair, buyer, round, "pending");
      add_pair(pair, buyer, round, "paid");
      if (round % 3 == 2) add_pair(pair, buyer, round / 3, "cancelled");
      const auto outcomes = must(store().write_and_wait({.commands = pair, .atomic = true}));
      EXPECT_EQ(describe(outcomes.back()), "updated");
      acknowledged_ += 2;
    }
  }

  static void add_pair(std::vector<Command>& commands, const std::string& buyer, int round,
                       const std::string& status) {
    for (const std::string& symbol : Lines{"GBP", "USD"}) {
      commands.emplace_back(mirror({.ref = symbol + std::to_string(round),
                                    .buyer = buyer,
                                    .symbol = symbol,
                                    .amount = "1",
                                    .status = status,
                                    .updated_at = round * 37 % 101}));
    }
  }

  std::atomic<std::uint64_t> acknowledged_ = 0;
};

ON_EVERY_STORE(Concurrent);
ON_EVERY_STORE(ConcurrentTraffic);

TEST_P(Concurrent, FiftyPaymentsRaceForTheFundsOfFive) {
  put(create({.buyer = "bank", .seller = "ann", .amount = "50", .status = "paid"}));
  EXPECT_EQ(race(50, create({.status = "paid", .require_funds = true})),
            (OutcomeCounts{{"created", 5}, {"insufficient_funds", 45}}));
  EXPECT_EQ(balances("ann"), Lines{"GBP 0.00"});
}

TEST_P(Concurrent, OneRefFromTwelveThreadsIsOneOrder) {
  for (int ref = 0; ref < 20; ++ref) {
    EXPECT_EQ(race(12, create({.ref = std::to_string(ref), .status = "paid"})),
              (OutcomeCounts{{"created", 1}, {"unchanged", 11}}));
  }
  EXPECT_EQ(balances("shop"), Lines{"GBP 200.00"});
}

TEST_P(Concurrent, OneConditionalPatchWinsAndOneRefundIsPaid) {
  const OrderId id = put(create()).id;
  EXPECT_EQ(race(12, PatchOrder{.id = id, .status = "paid", .if_version = 1}),
            (OutcomeCounts{{"updated", 1}, {"version_conflict", 11}}));
  EXPECT_EQ(race(12, RefundOrder{id, "back", decimal("1")}),
            (OutcomeCounts{{"updated", 1}, {"unchanged", 11}}));
  EXPECT_EQ(balances("shop"), Lines{"GBP 9.00"});
}

TEST_P(ConcurrentTraffic, ReadersSeeOneSnapshot) {
  observe_writers({[&] { read_orders(); }, [&] { read_money(); }});
}

TEST_P(ConcurrentTraffic, VerifyTakesNoWriteForADifference) {
  observe_writers({[&] { EXPECT_EQ(differences(), Lines{}); }});
}

TEST_P(ConcurrentTraffic, RebuildingLosesNoWriteAndShowsNoGap) {
  const auto rebuild = [&](const std::optional<std::string>& party) {
    const std::string code = code_of(store().rebuild(party, {}));
    EXPECT_TRUE(code == "ok" || code == "overloaded") << code;
    read_money();
  };
  observe_writers({[&] { read_orders(); }, [&] { rebuild("shop"); }, [&] { rebuild({}); }});
}

TEST_P(ConcurrentTraffic, AFollowerOfTheFeedMissesNothing) {
  std::string cursor;
  std::map<OrderId, Order> copy;
  const auto follow = [&] {
    std::atomic<bool> ready = false;
    const ChangePage page = must(store().changes(cursor, 25));
    cursor = page.next_cursor;
    // Under ThreadSanitizer this shows a callback that outlives its watch.
    const auto waiting = store().watch(cursor, [&ready] { ready = true; });
    for (const Order& order : page.orders) {
      if (order.version() > copy[order.id].version()) copy[order.id] = order;
    }
    return page.caught_up;
  };
  observe_writers({follow});
  while (!follow()) continue;
  EXPECT_EQ(copy.size(), 4U * kRounds);
  for (const auto& [id, order] : copy) ASSERT_EQ(describe(order), describe(get(id)));
}

}  // namespace
}  // namespace orderbase
