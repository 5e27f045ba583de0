#include "workloads/money.h"

#include <array>

#include "data/checkouts.h"

namespace orderbase::bench {
namespace {

constexpr auto kMoneyWorkloads = std::to_array<MoneyWorkload>({
    {.metric = {"checkout", "Checkouts: a hold, then a capture", Unit::kPerSecond, 8},
     .measure = checkouts,
     .for_peers = true},
    {{"expiry", "Longest write while orders expire", Unit::kSeconds, {}, 0.1}, steady_expiry},
    {.metric = {"expiry-at-once", "Longest write when all expire at once", Unit::kSeconds, {}, 0.1},
     .measure = sudden_expiry,
     .only_if_named = true},
    {{"trial-balance", "Trial balance as CSV", Unit::kSeconds, {}, 5}, trial_balance_time},
});

}  // namespace

std::span<const MoneyWorkload> money_workloads() {
  return kMoneyWorkloads;
}

Result<AccountModel> stock_products(MoneyBackend& backend) {
  TRY(backend.add_stock());
  AccountModel model;
  for (std::uint64_t product = 0; product < kStockedProducts; ++product)
    model.add_paid(stock_order(product));
  return model;
}

}  // namespace orderbase::bench
