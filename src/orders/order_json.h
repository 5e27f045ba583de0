#pragma once

#include <cstddef>

#include "json/writer.h"
#include "orders/command.h"
#include "orders/order.h"

namespace orderbase {

// The order as replies and the feed show it.
void write_order(json::Writer& out, const Order& order);

// The body of the request that makes this create. `on_conflict` belongs to the request around it.
void write_create(json::Writer& out, const CreateOrder& create);

// The size of the order's JSON or, for one of a few KiB, a quick estimate that is never below it.
std::size_t json_size_bound(const Order& order);

// The size of the JSON that counts against kMaxOrderBytes: the items and the detail.
std::size_t content_json_size(const Order& order);

}  // namespace orderbase
