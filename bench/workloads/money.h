#pragma once

#include <cstdint>
#include <span>

#include "backends/money_backend.h"
#include "base/result.h"
#include "data/account_model.h"
#include "measure/measurement.h"

// The workloads with legs, holds and rules. Each ends by comparing every account with a model.
namespace orderbase::bench {

struct MoneyContext {
  MoneyBackend& backend;  // with an empty store
  Seconds duration;       // of a measured round
  std::uint64_t size;     // how many orders expire, or accounts are listed: a million by default
};

struct MoneyWorkload {
  Metric metric;
  Result<Measurement> (*measure)(const MoneyContext& context);
  bool for_peers = false;
  bool only_if_named = false;
};

std::span<const MoneyWorkload> money_workloads();

// Stocks the backend's products, and returns the accounts that it should then have.
Result<AccountModel> stock_products(MoneyBackend& backend);

// checkout.cpp: checkouts a second. Each is a hold and then a capture.
Result<Measurement> checkouts(const MoneyContext& context);

// expiry.cpp: the longest write while orders expire, at a million a minute or all at one time.
Result<Measurement> steady_expiry(const MoneyContext& context);
Result<Measurement> sudden_expiry(const MoneyContext& context);

// trial_balance.cpp: the time to stream every account as CSV.
Result<Measurement> trial_balance_time(const MoneyContext& context);

}  // namespace orderbase::bench
