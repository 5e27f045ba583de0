#pragma once

#include <optional>

#include "base/result.h"
#include "orders/command.h"
#include "orders/decide.h"

namespace orderbase {

// The part of decide() for an exported order that has been validated.
Result<Decision> decide_restore(Order restored, std::optional<Order> stored,
                                const Lifecycle& lifecycle);

}  // namespace orderbase
