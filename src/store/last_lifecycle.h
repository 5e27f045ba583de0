#pragma once

#include "base/result.h"
#include "orders/lifecycle.h"
#include "store/meta.h"

// A store remembers which lifecycle its orders settle by, so that a command which writes without a
// server cannot settle them by another.
namespace orderbase {

// For a server, whose configuration decides.
Result<> set_lifecycle(Meta& meta, const Lifecycle& lifecycle);
// Refuses one that differs from the store's. A store that has none yet takes this one.
Result<> check_lifecycle(Meta& meta, const Lifecycle& lifecycle);

}  // namespace orderbase
