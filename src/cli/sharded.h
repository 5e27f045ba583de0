#pragma once

#include <memory>
#include <string_view>

#include "base/result.h"
#include "cli/settings.h"
#include "store/sharded/open.h"

namespace orderbase::cli {

// "mysql" or "mongodb".
std::string_view sharded_kind_of(const Settings& settings);

// The store that `store` names, with a cache if `redis` names one.
Result<std::unique_ptr<Store>> open_sharded_store(const Settings& settings, sharded::Duty duty);

}  // namespace orderbase::cli
