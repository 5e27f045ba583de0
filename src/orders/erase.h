#pragma once

#include "orders/decide.h"
#include "orders/order.h"

namespace orderbase {

// Its own, or an item's.
bool has_details(const Order& order);
// Makes no version. A repeat of the order's create is still recognised.
void strip_details(Order& order);

// Makes a version also of an order without details, since earlier ones may have had some, and also
// past the limit of versions. Only a repeat makes none.
Decision decide_erase(Order stored, Timestamp now);

}  // namespace orderbase
