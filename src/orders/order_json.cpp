#include "orders/order_json.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "json/fields.h"
#include "orders/erase.h"
#include "orders/field_count.h"

namespace orderbase {
namespace {

using json::kInto;
using json::Presence;

// Owns the text of the detail, which an Item only views.
struct ItemBody : Item {
  std::string detail_text;
};

constexpr auto kItemFields = std::to_array<json::Field<ItemBody>>({
    {"sku", kInto<&Item::sku, json::read_text>},
    {"name", kInto<&Item::name, json::read_text>},
    {"quantity", kInto<&Item::quantity, read_decimal>},
    {"price", kInto<&Item::price, read_decimal>},
    {"detail", kInto<&ItemBody::detail_text, read_detail>},
});

struct NumberedVersion : Version {
  std::uint64_t number = 0;
};

// Also holds the JSON fields that repeat the last version in `history`, so they can be checked.
struct ExportedOrder : Order {
  std::optional<std::string> last_status;
  std::optional<Decimal> last_settled;
  std::optional<Timestamp> last_at;
  std::optional<std::uint64_t> last_number;
  std::uint64_t format = kExportFormat;
};

constexpr auto kVersionParts = std::to_array<json::Field<NumberedVersion>>({
    {"version", kInto<&NumberedVersion::number, json::read_whole_number>, Presence::kRequired},
    {"at", kInto<&Version::at, json::read_time>, Presence::kRequired},
    {"status", kInto<&Version::status, json::read_text>, Presence::kRequired},
    {"settled", kInto<&Version::settled, read_decimal>, Presence::kRequired},
    {"legs", kInto<&Version::legs, read_leg_postings>},
    {"holds", kInto<&Version::holds, read_holds>},
    {"override", kInto<&Version::overrides, json::read_bool>},
    {"expired", kInto<&Version::expired, json::read_bool>},
});

constexpr auto kRefundParts = std::to_array<json::Field<Refund>>({
    {"ref", kInto<&Refund::ref, json::read_text>},
    {"amount", kInto<&Refund::amount, read_decimal>, Presence::kRequired},
    {"at", kInto<&Refund::at, json::read_time>, Presence::kRequired},
    {"reason", kInto<&Refund::reason, json::read_text>},
    {"items", kInto<&Refund::items, read_refunded_items>},
    {"legs", kInto<&Refund::legs, read_refunded_legs>},
});

Result<std::vector<Refund>> read_refund_list(json::Value list) {
  return json::read_list(list, "refunds", kRefundParts);
}

Result<std::vector<Version>> read_versions(json::Value list) {
  std::vector<Version> history;
  for (NumberedVersion& version : TRY(json::read_list(list, "history", kVersionParts))) {
    if (version.number != history.size() + 1)
      return invalid_parameter("history", "must have the versions from 1 on, in order");
    history.push_back(std::move(version));
  }
  if (history.empty()) return invalid_parameter("history", "must have a version");
  return history;
}

// Clamps instead of wrapping, so that validate() still refuses a number that is too large.
Result<std::uint32_t> read_version_number(json::Value value) {
  return std::min<std::uint64_t>(TRY(json::read_whole_number(value)), UINT32_MAX);
}

static_assert(kFieldsOf<Order> == 25,
              "read a new field here, write it in write_order_members(), count it in "
              "json_size_bound(), and raise the export's format");

constexpr auto kExportedFields = std::to_array<json::Field<ExportedOrder>>({
    {"id", kInto<&Order::id, json::read_whole_number>, Presence::kRequired},
    {"ref", kInto<&Order::ref, json::read_text>},
    {"buyer", kInto<&Order::buyer, json::read_text>, Presence::kRequired},
    {"seller", kInto<&Order::seller, json::read_text>, Presence::kRequired},
    {"type", kInto<&Order::type, json::read_text>, Presence::kRequired},
    {"symbol", kInto<&Order::symbol, json::read_text>, Presence::kRequired},
    {"amount", kInto<&Order::amount, read_decimal>, Presence::kRequired},
    {"status", kInto<&ExportedOrder::last_status, json::read_text>},
    {"settled", kInto<&ExportedOrder::last_settled, read_decimal>},
    {"refunded", kInto<&Order::refunded, read_decimal>},
    {"refunds", kInto<&Order::refunds, read_refund_list>},
    {"items", kInto<&Order::items, read_items>},
    {"detail", kInto<&Order::detail, read_detail>},
    {"created_at", kInto<&Order::created_at, json::read_time>, Presence::kRequired},
    {"updated_at", kInto<&ExportedOrder::last_at, json::read_time>},
    {"version", kInto<&ExportedOrder::last_number, json::read_whole_number>},
    {"history", kInto<&Order::history, read_versions>, Presence::kRequired},
    {"fingerprint", kInto<&Order::fingerprint, json::read_whole_number>},
    {"confirmed_at", kInto<&Order::confirmed_at, json::read_time>},
    {"erased_version", kInto<&Order::erased_version, read_version_number>},
    {"stays_erased", kInto<&Order::stays_erased, json::read_bool>},
    {"original_terms", kInto<&Order::original_terms, json::read_whole_number>},
    {"took_default_status", kInto<&Order::took_default_status, json::read_bool>},
    {"legs", kInto<&Order::legs, read_legs>},
    {"tags", kInto<&Order::tags, read_tags>},
    {"hold", kInto<&Order::hold, json::read_bool>},
    {"expires_at", kInto<&Order::expires_at, json::read_time>},
    {"mirrored", kInto<&Order::is_mirrored, json::read_bool>},
    {"awaits_expiry", kInto<&Order::awaits_expiry, json::read_bool>},
    {kExportMark, kInto<&ExportedOrder::format, json::read_whole_number>},
});

// Checked before the fields, because a newer format may have some that this one does not know.
Result<> check_export_format(json::Value object) {
  const std::optional<json::Value> mark = object.find(kExportMark);
  if (!mark || TRY(json::read_whole_number(*mark)) <= kExportFormat) return {};
  return invalid_parameter(
      kExportMark, fmt::format("is {}, which is newer than this orderbase knows (format {}); "
                               "upgrade orderbase",
                               mark->text(), kExportFormat));
}

template <typename T>
Result<> check_repeats(const std::optional<T>& given, const T& last, std::string_view field) {
  if (!given || *given == last) return {};
  return invalid_parameter(field, "is not that of the last version in history");
}

// An order is marked with the oldest format that can hold it, so that a stored document keeps its
// bytes when it is derived again.
std::uint64_t format_of(const Order& order) {
  const auto is_marked = [](const Version& version) {
    return version.overrides || version.expired;
  };
  const bool is_newer = order.stays_erased || order.original_terms || order.took_default_status ||
                        order.hold || order.expires_at || order.is_mirrored ||
                        !order.tags.empty() || money_size_bound(order) > 0 ||
                        std::ranges::any_of(order.history, is_marked) ||
                        (order.is_just_erased() && has_details(order));
  return is_newer ? 2 : 1;
}

void write_with(json::Writer& out, const Order& order, std::optional<std::uint64_t> fingerprint) {
  write_order_members(out.begin_object(), order);
  if (fingerprint) out.key("fingerprint").id(*fingerprint);
  if (order.confirmed_at) out.key("confirmed_at").time(*order.confirmed_at);
  if (order.erased_version > 0) out.key("erased_version").number(order.erased_version);
  if (order.stays_erased) out.key("stays_erased").boolean(true);
  if (order.original_terms) out.key("original_terms").id(*order.original_terms);
  if (order.took_default_status) out.key("took_default_status").boolean(true);
  if (order.awaits_expiry) out.key("awaits_expiry").boolean(true);
  out.escaped_key(kExportMark).number(format_of(order)).end_object();
}

void write_ref(json::Writer& out, const std::optional<std::string>& ref) {
  if (ref) {
    out.key("ref").string(*ref);
  } else {
    out.key("ref").null();
  }
}

void write_detail(json::Writer& out, std::string_view detail) {
  out.key("detail").raw(detail.empty() ? "{}" : detail);
}

void write_refunds(json::Writer& out, const std::vector<Refund>& refunds) {
  out.key("refunds").begin_array();
  for (const Refund& refund : refunds) {
    write_ref(out.begin_object(), refund.ref);
    out.key("amount").decimal(refund.amount).key("at").time(refund.at);
    write_reason_and_lines(out, refund);
    out.end_object();
  }
  out.end_array();
}

void write_history(json::Writer& out, const std::vector<Version>& history) {
  out.key("history").begin_array();
  std::uint64_t number = 0;
  for (const Version& version : history) {
    out.begin_object().key("version").number(++number).key("at").time(version.at);
    out.key("status").string(version.status).key("settled").decimal(version.settled);
    if (!version.legs.empty() || !version.holds.empty()) write_postings_and_holds(out, version);
    if (version.overrides) out.key("override").boolean(true);
    if (version.expired) out.key("expired").boolean(true);
    out.end_object();
  }
  out.end_array();
}

// A byte of text takes at most six in JSON. An item's keys and two amounts take under 192.
std::size_t content_size_bound(const Order& order) {
  return order.detail.size() + 6 * order.items.packed_bytes() + 192 * order.items.size() + 32;
}

}  // namespace

void write_item_list(json::Writer& out, const Items& items) {
  out.begin_array();
  for (const Item& item : items) {
    out.begin_object();
    if (item.sku) out.key("sku").string(*item.sku);
    if (item.name) out.key("name").string(*item.name);
    if (item.quantity) out.key("quantity").decimal(*item.quantity);
    if (item.price) out.key("price").decimal(*item.price);
    if (!item.detail.empty()) write_detail(out, item.detail);
    out.end_object();
  }
  out.end_array();
}

void write_order(json::Writer& out, const Order& order) {
  write_order_members(out.begin_object(), order);
  out.end_object();
}

void write_order_members(json::Writer& out, const Order& order) {
  out.key("id").id(order.id);
  write_ref(out, order.ref);
  out.key("buyer").string(order.buyer);
  out.key("seller").string(order.seller);
  out.key("type").string(order.type);
  out.key("symbol").string(order.symbol);
  out.key("amount").decimal(order.amount);
  out.key("status").string(order.status());
  out.key("settled").decimal(order.settled());
  out.key("refunded").decimal(order.refunded);
  write_refunds(out, order.refunds);
  if (!order.legs.empty()) write_legs(out.key("legs"), order.legs);
  write_item_list(out.key("items"), order.items);
  write_detail(out, order.detail);
  if (!order.tags.empty()) write_tags(out.key("tags"), order.tags);
  if (order.hold) out.key("hold").boolean(true);
  if (order.expires_at) out.key("expires_at").time(*order.expires_at);
  if (order.is_mirrored) out.key("mirrored").boolean(true);
  out.key("created_at").time(order.created_at);
  out.key("updated_at").time(order.updated_at());
  out.key("version").number(order.version());
  write_history(out, order.history);
}

std::size_t json_size_bound(const Order& order) {
  // A byte of a name takes at most two in JSON; keys, times and amounts are in the constants.
  std::size_t bound = 544 + content_size_bound(order) + money_size_bound(order);
  bound += 2 * (order.buyer.size() + order.seller.size() + order.type.size() + order.symbol.size() +
                order.status().size() + (order.ref ? order.ref->size() : 0));
  for (const Version& version : order.history) bound += 192 + 2 * version.status.size();
  for (const std::string& tag : order.tags) bound += 3 + 2 * tag.size();
  for (const Refund& refund : order.refunds)
    bound += 128 + (refund.ref ? 2 * refund.ref->size() : 0);
  if (bound <= kMaxPageBytes / kMaxPageSize) return bound;

  std::string text;
  json::Writer out(text);
  write_order(out, order);
  return text.size();
}

bool content_fits(const Order& order, std::size_t max_bytes) {
  if (content_size_bound(order) <= max_bytes) return true;
  std::string items;
  json::Writer out(items);
  write_item_list(out.key("items"), order.items);
  return items.size() + order.detail.size() <= max_bytes;
}

void write_exported(json::Writer& out, const Order& order) {
  write_with(out, order, order.erased_version == 0 ? order.fingerprint : std::nullopt);
}

void write_stored(json::Writer& out, const Order& order) {
  write_with(out, order, order.fingerprint);
}

Result<Order> read_exported(json::Value object) {
  TRY(check_export_format(object));
  ExportedOrder order = TRY(json::read_object(object, kExportedFields));
  TRY(check_repeats(order.last_status, order.status(), "status"));
  TRY(check_repeats(order.last_settled, order.settled(), "settled"));
  TRY(check_repeats(order.last_at, order.updated_at(), "updated_at"));
  TRY(check_repeats<std::uint64_t>(order.last_number, order.version(), "version"));
  return static_cast<Order&&>(order);
}

Result<Order> parse_exported(std::string_view text) {
  const json::Document document = TRY(json::Document::parse(text, kExportLimits));
  return read_exported(document.root());
}

Result<std::string> read_detail(json::Value value) {
  if (!value.is_object()) return invalid_parameter(value.key(), "must be an object");
  return value.empty() ? std::string() : json::to_string(value);
}

Result<Items> read_items(json::Value value) {
  TRY(json::read_is_array(value));
  Items items;
  items.reserve_bytes(value.text_bytes());
  for (const json::Value element : value) {
    Result<ItemBody> item = json::read_object(element, kItemFields);
    if (!item) return json::inside(std::move(item.error()), "items", items.size());
    item->detail = item->detail_text;
    items.push_back(*item);
  }
  return items;
}

}  // namespace orderbase
