#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "orders/items.h"
#include "orders/order.h"

// Sameness as a caller sees it: amounts compare by value, and objects whatever their keys' order.
namespace orderbase {

bool same_items(const Items& left, const Items& right);
bool same_detail(std::string_view left, std::string_view right);

// A hash of what the order's create asked for, times aside. Its values are stored.
std::uint64_t fingerprint_of(const Order& order);
// A hash of the create's amount, refunded and items, which tells nothing of their details. Nothing
// if the order's content was changed in format 1, which kept no such hash.
std::optional<std::uint64_t> original_terms_of(const Order& order);

// Whether both came from the same create, times aside. Once either is erased, details do not count.
bool same_create(const Order& one, const Order& other);

}  // namespace orderbase
