#pragma once

#include <cstddef>

#include "json/writer.h"
#include "orders/command.h"
#include "orders/order.h"

namespace orderbase {

// The order as replies and the feed show it.
void write_order(json::Writer& out, const Order& order);
void write_order_members(json::Writer& out, const Order& order);  // without its braces

// Its items as an array.
void write_item_list(json::Writer& out, const Items& items);

// The body of the request that makes this create. `on_conflict` belongs to the request around it.
void write_create(json::Writer& out, const CreateOrder& create);

// The size of the order's JSON or, for one of a few KiB, a quick estimate that is never below it.
std::size_t json_size_bound(const Order& order);

// Whether the JSON of the items and the detail, the parts that can be large, is within a size.
bool content_fits(const Order& order, std::size_t max_bytes);

}  // namespace orderbase
