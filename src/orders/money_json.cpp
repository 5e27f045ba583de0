#include "orders/money_json.h"

#include <array>
#include <optional>

#include "json/fields.h"

namespace orderbase {
namespace {

using json::kInto;
using json::Presence;

constexpr auto kLegRequestFields = std::to_array<json::Field<LegRequest>>({
    {"name", kInto<&LegRequest::name, json::read_text>, Presence::kRequired},
    {"from", kInto<&LegRequest::from, json::read_text>},
    {"to", kInto<&LegRequest::to, json::read_text>, Presence::kRequired},
    {"symbol", kInto<&LegRequest::symbol, json::read_text>},
    {"amount", kInto<&LegRequest::amount, read_decimal>, Presence::kRequired},
    {"refunded", kInto<&LegRequest::refunded, read_decimal>},
    {"refundable", kInto<&LegRequest::refundable, json::read_bool>},
});

constexpr auto kLegFields = std::to_array<json::Field<Leg>>({
    {"name", kInto<&Leg::name, json::read_text>, Presence::kRequired},
    {"from", kInto<&Leg::from, json::read_text>, Presence::kRequired},
    {"to", kInto<&Leg::to, json::read_text>, Presence::kRequired},
    {"symbol", kInto<&Leg::symbol, json::read_text>, Presence::kRequired},
    {"amount", kInto<&Leg::amount, read_decimal>, Presence::kRequired},
    {"settled", kInto<&Leg::settled, read_decimal>, Presence::kRequired},
    {"refunded", kInto<&Leg::refunded, read_decimal>},
    {"refundable", kInto<&Leg::refundable, json::read_bool>},
});

constexpr auto kLegPostingFields = std::to_array<json::Field<LegPosting>>({
    {"name", kInto<&LegPosting::name, json::read_text>, Presence::kRequired},
    {"from", kInto<&LegPosting::from, json::read_text>, Presence::kRequired},
    {"to", kInto<&LegPosting::to, json::read_text>, Presence::kRequired},
    {"symbol", kInto<&LegPosting::symbol, json::read_text>, Presence::kRequired},
    {"amount", kInto<&LegPosting::amount, read_decimal>, Presence::kRequired},
});

// A hold is the sum of up to 101 amounts, so it can have three more digits than they.
Result<Decimal> read_held_amount(json::Value value) {
  constexpr std::size_t kMaxBytes = Decimal::kMaxIntegerDigits + 3 + 1 + Decimal::kMaxScale;
  if (value.text().size() <= kMaxBytes) {
    if (std::optional<Decimal> sum = Decimal::parse_sum(value.text())) return *std::move(sum);
  }
  return read_decimal(value);
}

constexpr auto kHoldFields = std::to_array<json::Field<Hold>>({
    {"party", kInto<&Hold::party, json::read_text>, Presence::kRequired},
    {"symbol", kInto<&Hold::symbol, json::read_text>, Presence::kRequired},
    {"amount", kInto<&Hold::amount, read_held_amount>, Presence::kRequired},
});

constexpr auto kRefundedItemFields = std::to_array<json::Field<RefundLine>>({
    {"sku", kInto<&RefundLine::name, json::read_text>, Presence::kRequired},
    {"quantity", kInto<&RefundLine::amount, read_decimal>, Presence::kRequired},
});

constexpr auto kRefundedLegFields = std::to_array<json::Field<RefundLine>>({
    {"name", kInto<&RefundLine::name, json::read_text>, Presence::kRequired},
    {"amount", kInto<&RefundLine::amount, read_decimal>, Presence::kRequired},
});

// Leaves the object open.
template <typename Movement>
void begin_movement(json::Writer& out, const Movement& leg) {
  out.begin_object().key("name").string(leg.name).key("from").string(leg.from);
  out.key("to").string(leg.to).key("symbol").string(leg.symbol).key("amount").decimal(leg.amount);
}

// A byte of a name takes at most two in JSON. Keys and amounts are in the constant.
template <typename Movement>
std::size_t movement_size_bound(const Movement& leg) {
  return 288 + 2 * (leg.name.size() + leg.from.size() + leg.to.size() + leg.symbol.size());
}

// A byte of an SKU takes at most six.
std::size_t lines_size_bound(std::span<const RefundLine> lines) {
  std::size_t bound = 0;
  for (const RefundLine& line : lines) bound += 112 + 6 * line.name.size();
  return bound;
}

}  // namespace

Result<Decimal> read_decimal(json::Value value) {
  if (value.type() == json::Type::kString) return Decimal::parse(value.text(), value.key());
  if (value.type() == json::Type::kNumber) return Decimal::parse_number(value.text(), value.key());
  return invalid_parameter(value.key(), "must be a decimal such as \"12.50\"");
}

Result<std::vector<LegRequest>> read_leg_requests(json::Value list) {
  return json::read_list(list, "legs", kLegRequestFields);
}

Result<std::vector<Leg>> read_legs(json::Value list) {
  return json::read_list(list, "legs", kLegFields);
}

Result<std::vector<LegPosting>> read_leg_postings(json::Value list) {
  return json::read_list(list, "legs", kLegPostingFields);
}

Result<std::vector<Hold>> read_holds(json::Value list) {
  return json::read_list(list, "holds", kHoldFields);
}

Result<std::vector<RefundLine>> read_refunded_items(json::Value list) {
  return json::read_list(list, "items", kRefundedItemFields);
}

Result<std::vector<RefundLine>> read_refunded_legs(json::Value list) {
  return json::read_list(list, "legs", kRefundedLegFields);
}

Result<std::vector<std::string>> read_tags(json::Value list) {
  return json::read_texts(list, "tags");
}

void write_leg_requests(json::Writer& out, std::span<const LegRequest> legs) {
  out.begin_array();
  for (const LegRequest& leg : legs) {
    out.begin_object().key("name").string(leg.name);
    if (leg.from) out.key("from").string(*leg.from);
    out.key("to").string(leg.to);
    if (leg.symbol) out.key("symbol").string(*leg.symbol);
    out.key("amount").decimal(leg.amount);
    if (leg.refunded) out.key("refunded").decimal(*leg.refunded);
    if (!leg.refundable) out.key("refundable").boolean(false);
    out.end_object();
  }
  out.end_array();
}

void write_legs(json::Writer& out, std::span<const Leg> legs) {
  out.begin_array();
  for (const Leg& leg : legs) {
    begin_movement(out, leg);
    out.key("settled").decimal(leg.settled).key("refunded").decimal(leg.refunded);
    out.key("refundable").boolean(leg.refundable).end_object();
  }
  out.end_array();
}

void write_tags(json::Writer& out, std::span<const std::string> tags) {
  out.begin_array();
  for (const std::string& tag : tags) out.string(tag);
  out.end_array();
}

void write_postings_and_holds(json::Writer& out, const Version& version) {
  if (!version.legs.empty()) {
    out.key("legs").begin_array();
    for (const LegPosting& leg : version.legs) {
      begin_movement(out, leg);
      out.end_object();
    }
    out.end_array();
  }
  if (!version.holds.empty()) {
    out.key("holds").begin_array();
    for (const Hold& hold : version.holds) {
      out.begin_object().key("party").string(hold.party).key("symbol").string(hold.symbol);
      out.key("amount").decimal(hold.amount).end_object();
    }
    out.end_array();
  }
}

void write_reason_and_lines(json::Writer& out, const Refund& refund) {
  if (!refund.reason.empty()) out.key("reason").string(refund.reason);
  if (!refund.items.empty()) {
    out.key("items").begin_array();
    for (const RefundLine& item : refund.items)
      out.begin_object()
          .key("sku")
          .string(item.name)
          .key("quantity")
          .decimal(item.amount)
          .end_object();
    out.end_array();
  }
  if (!refund.legs.empty()) {
    out.key("legs").begin_array();
    for (const RefundLine& leg : refund.legs)
      out.begin_object()
          .key("name")
          .string(leg.name)
          .key("amount")
          .decimal(leg.amount)
          .end_object();
    out.end_array();
  }
}

std::size_t money_size_bound(const Order& order) {
  std::size_t bound = 0;
  for (const Leg& leg : order.legs) bound += movement_size_bound(leg);
  for (const Version& version : order.history) {
    for (const LegPosting& leg : version.legs) bound += movement_size_bound(leg);
    for (const Hold& hold : version.holds)
      bound += 128 + 2 * (hold.party.size() + hold.symbol.size());
  }
  for (const Refund& refund : order.refunds) {
    if (!refund.reason.empty()) bound += 16 + 6 * refund.reason.size();
    bound += lines_size_bound(refund.items) + lines_size_bound(refund.legs);
  }
  return bound;
}

bool money_fits(const Order& order, std::size_t max_bytes) {
  if (money_size_bound(order) <= max_bytes) return true;
  std::string text;
  json::Writer out(text);
  write_legs(out.begin_object().key("legs"), order.legs);
  for (const Version& version : order.history) write_postings_and_holds(out, version);
  for (const Refund& refund : order.refunds) write_reason_and_lines(out, refund);
  out.end_object();
  return text.size() <= max_bytes;
}

}  // namespace orderbase
