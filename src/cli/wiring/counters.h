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
// Keeps the counters in `redis` if that is not null, and otherwise in `database` beside the orders.
Result<std::unique_ptr<counters::Counters>> open_counters(const Settings& settings, Meta& store,
                                                          std::unique_ptr<counters::Engine> redis,
                                                          std::shared_ptr<kv::Database> database);

// These warn on standard error that a copy lacks the counters and boards, if there may be any.
void warn_of_counters_not_exported(const StoreHandle& store, const Settings& settings);
void warn_of_counters_not_backed_up(const StoreHandle& store, const Settings& settings);

}  // namespace orderbase::cli
