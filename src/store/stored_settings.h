#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "orders/lifecycle.h"
#include "store/meta.h"

// The settings that a store remembers, because a process that lacked them would move the wrong
// money or delete data.
namespace orderbase {

// For a server, whose configuration decides.
Result<> set_lifecycle(Meta& meta, const Lifecycle& lifecycle);
// Refuses one that differs from the store's. A store that has none yet takes this one.
Result<> check_lifecycle(Meta& meta, const Lifecycle& lifecycle);

// The text of --counter-retention: this one, or else the last that a server was given.
Result<std::string> counter_retention_of(Meta& meta, const std::optional<std::string>& given);

}  // namespace orderbase
