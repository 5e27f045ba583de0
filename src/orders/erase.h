#pragma once

#include <span>
#include <string>

#include "base/result.h"
#include "orders/decide.h"
#include "orders/order.h"

namespace orderbase {

// Whether the order or any of its items has a detail, or any of its refunds a reason.
bool has_details(const Order& order);
// Removes those, except for the details' members in `keep`. It makes no version. The fingerprint
// goes too, since it would confirm a guess of the details.
void strip_details(Order& order, std::span<const std::string> keep = {});

// Adds a version even if the order has no details now, since earlier versions may have had some.
// It adds none if nothing is left to remove since the last erasure. Only one that keeps details is
// refused past the order's limits, because it could be repeated without end. The new version keeps
// the time of the one before: with a later time, a mirrored update that is still on its way would
// be ignored as too old.
Result<Decision> decide_erase(Order stored, std::span<const std::string> keep);

}  // namespace orderbase
