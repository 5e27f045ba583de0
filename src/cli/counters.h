#pragma once

#include <memory>

#include "base/result.h"
#include "cli/destination.h"
#include "cli/settings.h"
#include "counters/counters.h"
#include "counters/embedded/open.h"

namespace orderbase::cli {

// Null without --redis. It comes before the store, so that a refusal leaves that as it was.
Result<std::unique_ptr<counters::Engine>> open_redis_counters(const Settings& settings);
// In that Redis, or else beside the orders in `database`.
Result<std::unique_ptr<counters::Counters>> open_counters(const Settings& settings, Meta& store,
                                                          std::unique_ptr<counters::Engine> redis,
                                                          std::shared_ptr<kv::Database> database);

// Each says on standard error which counters and boards the copy lacks, unless there are none.
void tell_of_counters_not_exported(const Destination& store, const Settings& settings);
void tell_of_counters_not_backed_up(const Destination& store, const Settings& settings);

}  // namespace orderbase::cli
