#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "json/value.h"
#include "json/writer.h"
#include "orders/command.h"
#include "orders/order.h"

// The JSON of amounts, legs, postings, holds, refunds' lines and tags, which orders and requests
// share. The readers are for the tables of json/fields.h.
namespace orderbase {

Result<Decimal> read_decimal(json::Value value);
Result<std::vector<LegRequest>> read_leg_requests(json::Value list);
Result<std::vector<Leg>> read_legs(json::Value list);
Result<std::vector<LegPosting>> read_leg_postings(json::Value list);
Result<std::vector<Hold>> read_holds(json::Value list);
Result<std::vector<RefundLine>> read_refunded_items(json::Value list);
Result<std::vector<RefundLine>> read_refunded_legs(json::Value list);
Result<std::vector<std::string>> read_tags(json::Value list);

// These write an array.
void write_leg_requests(json::Writer& out, std::span<const LegRequest> legs);
void write_legs(json::Writer& out, std::span<const Leg> legs);
void write_tags(json::Writer& out, std::span<const std::string> tags);

// These write members, and only those that are not empty.
void write_postings_and_holds(json::Writer& out, const Version& version);
void write_reason_and_lines(json::Writer& out, const Refund& refund);

// The money of an order is its legs, its versions' postings and holds, and its refunds' reasons and
// lines. This is a quick upper bound for their JSON, and 0 if there are none.
std::size_t money_size_bound(const Order& order);
bool money_fits(const Order& order, std::size_t max_bytes);

}  // namespace orderbase
