// Guards read a cache of accounts, which must agree with the index whatever it drops or undoes.

#include <future>
#include <map>

#include <gtest/gtest.h>

#include "store/harness/driver.h"
#include "store/harness/prng.h"

namespace orderbase {
namespace {

// A tiny store caches about fifteen accounts.
class CachedGuards : public testing::TestWithParam<bool>, public Driver {
 protected:
  CachedGuards()
      : Driver({"guards", [](const Opening& opening) {
                  return open_store(GetParam() ? tiny_options(opening)
                                               : embedded::Options{.folder = opening.folder});
                }}) {}

  static CreateOrder top_up(const std::string& wallet, int amount) {
    return create(
        {.buyer = "bank", .seller = wallet, .amount = std::to_string(amount), .status = "paid"});
  }

  static CreateOrder spend(const std::string& wallet, const std::string& amount) {
    return create({.buyer = wallet, .amount = amount, .require_funds = true, .hold = true});
  }

  // What the writer takes to be available, from a refusal.
  std::string guarded(const std::string& wallet) {
    const Result<Outcome> refused = send(spend(wallet, "1000000"));
    return refused ? "accepted" : refused.error().details->available.value();
  }

  std::string indexed(const std::string& wallet) {
    return must(store().balances(wallet, {})).at(0).available().to_string();
  }
};

INSTANTIATE_TEST_SUITE_P(Embedded, CachedGuards, testing::Bool());

TEST_P(CachedGuards, AgreeWithTheIndexAfterBatchesThatCommitAndThatAreUndone) {
  constexpr int kWallets = 40;
  Prng prng(1);
  const auto any_wallet = [&] {
    return "w" + std::to_string(prng.between(0, prng.percent(50) ? 2 : kWallets - 1));
  };
  for (int i = 0; i < kWallets; ++i) put(top_up("w" + std::to_string(i), 1000));
  for (int round = 0; round < 150; ++round) {
    // The finer amounts of a refused batch must leave no decimals behind.
    const bool is_refused = prng.percent(50);
    Batch batch{.atomic = true};
    for (int i = prng.between(1, 30); i > 0; --i) {
      batch.commands.emplace_back(prng.percent(50)
                                      ? top_up(any_wallet(), 3)
                                      : spend(any_wallet(), is_refused ? "0.001" : "1"));
    }
    if (is_refused) batch.commands.emplace_back(spend(any_wallet(), "1000000"));
    ASSERT_EQ(code_of(store().write_and_wait(batch)), is_refused ? "insufficient_funds" : "ok");
    const std::string wallet = any_wallet();
    ASSERT_EQ(guarded(wallet), indexed(wallet)) << wallet << " in round " << round;
  }
}

TEST_P(CachedGuards, AgreeAfterABatchTooLongToUndoStepByStep) {
  put(top_up("w", 10'000));
  Batch batch{.commands = std::vector<Command>(5000, spend("w", "1")), .atomic = true};
  batch.commands.emplace_back(spend("w", "5001"));
  EXPECT_EQ(guarded("w"), "10000");
  EXPECT_EQ(code_of(store().write_and_wait(batch)), "insufficient_funds");
  EXPECT_EQ(guarded("w"), "10000");
}

TEST_P(CachedGuards, SellExactlyTheStockToConcurrentBuyersWhoShareCommits) {
  must(store().change_policy(
      Rule{.name = "stock", .party = "stock", .min_balance = decimal("-100")}));
  const std::vector<LegRequest> one_mug{{"stock", "stock", "sold", "MUG", decimal("1")}};
  std::vector<std::future<std::string>> replies;
  for (int i = 0; i < 10'000; ++i) {
    const auto reply = std::make_shared<std::promise<std::string>>();
    replies.push_back(reply->get_future());
    store().write(
        {.commands = {create({.buyer = std::to_string(i), .hold = true, .legs = one_mug})}},
        [reply](const BatchResult& result) {
          reply->set_value(result ? describe(result->front()) : code_of(result));
        });
  }
  std::map<std::string, int> outcomes;
  for (std::future<std::string>& reply : replies) ++outcomes[reply.get()];
  EXPECT_EQ(outcomes, (std::map<std::string, int>{{"created", 100}, {"insufficient_funds", 9900}}));
  EXPECT_EQ(indexed("stock"), "-100");
}

}  // namespace
}  // namespace orderbase
