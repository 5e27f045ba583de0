#pragma once

#include "orders/decide.h"
#include "orders/order.h"

namespace orderbase {

// Its own, or an item's.
bool has_details(const Order& order);
// Makes no version. The fingerprint goes too, since it would confirm a guess of the details.
void strip_details(Order& order);

// Makes a version also of an order without details, since earlier ones may have had some, and also
// past the limit of versions. It makes none if none has had any since the last erasure. It keeps
// the time of the version before, or a mirrored update that is still on its way would be taken for
// an old one.
Decision decide_erase(Order stored);

}  // namespace orderbase
