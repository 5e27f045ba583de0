#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "orders/lifecycle.h"
#include "store/meta.h"

// Settings that are kept in the store's Meta, because a process that ran without them would post
// the wrong amounts or delete data.
namespace orderbase {

// Replaces the stored lifecycle. A server calls it, since its configuration is authoritative.
Result<> set_lifecycle(Meta& meta, const Lifecycle& lifecycle);
// Refuses a lifecycle that differs from the stored one. If none is stored, it stores this one.
Result<> check_lifecycle(Meta& meta, const Lifecycle& lifecycle);

// Stores and returns the given text of --counter-retention. Without one, returns the stored text.
Result<std::string> counter_retention_of(Meta& meta, const std::optional<std::string>& given);

}  // namespace orderbase
