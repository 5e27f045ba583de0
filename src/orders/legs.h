#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "orders/command.h"
#include "orders/order.h"

// How legs follow their order.
namespace orderbase {

// Fills in the order's defaults. Nothing is settled or refunded yet.
std::vector<Leg> complete_legs(std::span<const LegRequest> requests, const Order& order);

// Null if there is none with that name.
const Leg* find_leg(std::span<const Leg> legs, std::string_view name);

// Whether a refund or `status` has taken all of the order back.
bool is_wholly_refunded(const Order& order, std::string_view status);

// Adds the refund to the order's list, and to what it and the legs that it names have refunded.
void record_refund(Order& order, Refund refund);

// Brings each leg in line with an order that is about to have `status`, and returns what that
// posts. `settles` says whether the order's own amount is then settled.
std::vector<LegPosting> settle_legs(Order& order, std::string_view status, bool settles);

}  // namespace orderbase
