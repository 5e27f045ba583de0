#pragma once

#include <memory>

#include "base/result.h"
#include "cli/config/settings.h"
#include "cli/wiring/stores.h"
#include "counters/counters.h"
#include "counters/embedded/open.h"

namespace orderbase::cli {

// Returns null without --redis. Call it before opening the store, so that a failure here leaves the
// store untouched.
Result<std::unique_ptr<counters::Engine>> open_redis_counters(const Settings& settings);
// Returns `redis` if that is not null, and otherwise an engine in `database` beside the orders.
Result<std::unique_ptr<counters::Engine>> choose_counter_engine(
    const Settings& settings, std::unique_ptr<counters::Engine> redis,
    std::shared_ptr<kv::Database> database);
// Stores the retention that is given, or else reads the stored one.
Result<counters::Options> counter_options(const Settings& settings, Meta& store);

// These warn on standard error that a copy lacks the counters and boards, if there may be any.
void warn_of_counters_not_exported(const StoreHandle& store, const Settings& settings);
void warn_of_counters_not_backed_up(const StoreHandle& store, const Settings& settings);

}  // namespace orderbase::cli
