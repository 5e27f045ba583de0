#pragma once

#include "orders/decide.h"
#include "orders/order.h"

namespace orderbase {

// Whether the order or any of its items has a detail.
bool has_details(const Order& order);
// Makes no version. The fingerprint goes too, since it would confirm a guess of the details.
void strip_details(Order& order);

// Adds a version even if the order has no details now, since earlier versions may have had some,
// and even past the limit of versions. It adds none if no version since the last erasure had
// details. The new version keeps the time of the one before: with a later time, a mirrored update
// that is still on its way would be ignored as too old.
Decision decide_erase(Order stored);

}  // namespace orderbase
