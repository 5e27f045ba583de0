#pragma once

#include <cstddef>
#include <string_view>

#include "base/result.h"
#include "json/document.h"
#include "json/writer.h"
#include "orders/limits.h"
#include "orders/order.h"

// An order with nothing left out: a line of an export, and what servers send each other.
namespace orderbase {

// The member that marks such an order, and the newest version that it can give.
inline constexpr std::string_view kExportMark = "export_format";
inline constexpr std::uint64_t kExportFormat = 2;

// A history and its refunds can be as large as the rest.
inline constexpr json::Limits kExportLimits{kMaxNesting, 2 * kMaxOrderBytes + kMaxOrderBytes / 2};

void write_exported(json::Writer& out, const Order& order);
// The same for a store's own use: it keeps the fingerprint that an erasure in format 1 left.
void write_stored(json::Writer& out, const Order& order);

// Also reads an order as replies show it. Refuses one whose summary fields contradict its history,
// and a newer format; validate() checks the rest.
Result<Order> read_exported(json::Value object);
Result<Order> parse_exported(std::string_view text);

}  // namespace orderbase
