#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "orders/command.h"
#include "orders/items.h"
#include "orders/order.h"

// Sameness as a caller sees it: amounts compare by value, and objects whatever their keys' order.
namespace orderbase {

bool same_items(const Items& left, const Items& right);
bool same_detail(std::string_view left, std::string_view right);
// These ignore the order of the elements. Legs are compared without what is settled or refunded.
bool same_legs(std::span<const Leg> left, std::span<const Leg> right);
bool same_tags(std::span<const std::string> left, std::span<const std::string> right);
bool same_lines(std::span<const RefundLine> left, std::span<const RefundLine> right);

// A hash of what the order's create asked for, times aside. Its values are stored.
std::uint64_t fingerprint_of(const Order& order);
// A hash of the create's terms, which tells nothing of its or its items' details. Nothing
// if the order's content was changed in format 1, which kept no such hash.
std::optional<std::uint64_t> original_terms_of(const Order& order);

// Whether both came from the same create, times aside. Once either is erased, details do not count.
bool same_create(const Order& one, const Order& other);

// A hash of what the commands ask for, to recognise a repeat of a batch. Its values are stored.
std::uint64_t fingerprint_of(std::span<const Command> commands);

}  // namespace orderbase
