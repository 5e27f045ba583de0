#pragma once

#include "base/result.h"
#include "orders/command.h"
#include "orders/decide.h"
#include "orders/lifecycle.h"

namespace orderbase {

// The part of decide() for a create with on_conflict=update whose order is stored. Replays and late
// arrivals never take the order backwards.
Result<Decision> decide_mirror(CreateOrder create, Order stored, const Lifecycle& lifecycle);

}  // namespace orderbase
