#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "json/document.h"
#include "json/writer.h"
#include "orders/limits.h"
#include "orders/money_json.h"
#include "orders/order.h"

// An order's JSON, in two forms. Replies and the feed show the public fields. The exported form
// adds the internal ones, and is what an export, a sharded store's tables and servers' messages to
// each other hold.
namespace orderbase {

// The member that marks the exported form, and the newest version of that form.
inline constexpr std::string_view kExportMark = "export_format";
inline constexpr std::uint64_t kExportFormat = 2;
// A history and its refunds can take half as much again as the items and the detail.
inline constexpr json::Limits kExportLimits{
    kMaxNesting, 2 * kMaxOrderBytes + kMaxOrderBytes / 2 + kMaxFinalMoneyBytes};

void write_order(json::Writer& out, const Order& order);
void write_order_members(json::Writer& out, const Order& order);  // without its braces
void write_item_list(json::Writer& out, const Items& items);

void write_exported(json::Writer& out, const Order& order);
// The exported form for a store's own tables. It keeps the fingerprint of an order that was erased
// in format 1, so that the stored document does not change when it is derived again.
void write_stored(json::Writer& out, const Order& order);

// These read either form. They refuse a newer format, and an order whose status, settled, time or
// version contradicts its history. validate() checks the rest.
Result<Order> read_exported(json::Value object);
Result<Order> parse_exported(std::string_view text);

// Readers of the fields that orders and requests share, for the tables of json/fields.h.
// Gives a compact object, or an empty string for an object without members.
Result<std::string> read_detail(json::Value value);
Result<Items> read_items(json::Value value);

// The size of the order's JSON or, for an order of a few KiB, a quick upper bound.
std::size_t json_size_bound(const Order& order);
// Whether the JSON of the items and the detail, the parts that can be large, is within a size.
bool content_fits(const Order& order, std::size_t max_bytes);

}  // namespace orderbase
