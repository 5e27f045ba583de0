#pragma once

#include <memory>

#include "base/result.h"
#include "cli/settings.h"
#include "counters/counters.h"
#include "counters/embedded/open.h"

namespace orderbase::cli {

// In Redis if the settings name one, and else beside the orders.
Result<std::unique_ptr<counters::Counters>> open_counters(const Settings& settings,
                                                          std::shared_ptr<kv::Database> database);

}  // namespace orderbase::cli
