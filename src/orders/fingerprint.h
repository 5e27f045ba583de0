#pragma once

#include <cstdint>
#include <string_view>

#include "orders/items.h"
#include "orders/order.h"

// Sameness as a caller sees it: amounts compare by value, and objects whatever their keys' order.
namespace orderbase {

bool same_items(const Items& left, const Items& right);
bool same_detail(std::string_view left, std::string_view right);

// A hash of what the order's create asked for, times aside. Its values are stored.
std::uint64_t fingerprint_of(const Order& order);

}  // namespace orderbase
