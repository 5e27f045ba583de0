#include "orders/command_json.h"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include "json/document.h"
#include "json/fields.h"
#include "json/writer.h"
#include "orders/limits.h"

namespace orderbase {
namespace {

using json::Field;
using json::inside;
using json::kInto;
using json::Presence;
using json::read_bool;
using json::read_is_array;
using json::read_object;
using json::read_text;
using json::read_time;
using json::read_whole_number;
using json::Type;
using json::Value;

constexpr json::Limits kOrderLimits{.max_depth = kMaxNesting, .max_bytes = kMaxOrderBytes};

Result<Decimal> read_decimal(Value value) {
  if (value.type() == Type::kString) return Decimal::parse(value.text(), value.key());
  if (value.type() == Type::kNumber) return Decimal::parse_number(value.text(), value.key());
  return invalid_parameter(value.key(), "must be a decimal such as \"12.50\"");
}

Result<std::string> read_detail(Value value) {
  if (!value.is_object()) return invalid_parameter(value.key(), "must be an object");
  return value.empty() ? std::string() : json::to_string(value);
}

Result<std::string> read_detail_patch(Value value) {
  return value.is_null() ? "null" : read_detail(value);
}

Result<OnConflict> read_on_conflict(Value value) {
  return parse_on_conflict(value.text());
}

template <typename Target, std::size_t kCount>
Result<Target> parse_object(std::string_view body,
                            const std::array<Field<Target>, kCount>& fields) {
  const json::Document document = TRY(json::Document::parse(body, kOrderLimits));
  return read_object(document.root(), fields);
}

// Owns the text of the detail, which an Item only views.
struct ItemBody : Item {
  std::string detail_text;
};

constexpr auto kItemFields = std::to_array<Field<ItemBody>>({
    {"sku", kInto<&Item::sku, read_text>},
    {"name", kInto<&Item::name, read_text>},
    {"quantity", kInto<&Item::quantity, read_decimal>},
    {"price", kInto<&Item::price, read_decimal>},
    {"detail", kInto<&ItemBody::detail_text, read_detail>},
});

Result<Items> read_items(Value value) {
  TRY(read_is_array(value));
  Items items;
  items.reserve_bytes(value.text_bytes());
  for (const Value element : value) {
    Result<ItemBody> item = read_object(element, kItemFields);
    if (!item) return inside(std::move(item.error()), fmt::format("items[{}]", items.size()));
    item->detail = item->detail_text;
    items.push_back(*item);
  }
  return items;
}

constexpr auto kCreateFields = std::to_array<Field<CreateOrder>>({
    {"ref", kInto<&CreateOrder::ref, read_text>},
    {"buyer", kInto<&CreateOrder::buyer, read_text>, Presence::kRequired},
    {"seller", kInto<&CreateOrder::seller, read_text>, Presence::kRequired},
    {"type", kInto<&CreateOrder::type, read_text>},
    {"symbol", kInto<&CreateOrder::symbol, read_text>, Presence::kRequired},
    {"amount", kInto<&CreateOrder::amount, read_decimal>, Presence::kRequired},
    {"status", kInto<&CreateOrder::status, read_text>},
    {"refunded", kInto<&CreateOrder::refunded, read_decimal>},
    {"items", kInto<&CreateOrder::items, read_items>},
    {"detail", kInto<&CreateOrder::detail, read_detail>},
    {"created_at", kInto<&CreateOrder::created_at, read_time>},
    {"updated_at", kInto<&CreateOrder::updated_at, read_time>},
    {"require_funds", kInto<&CreateOrder::require_funds, read_bool>},
});

constexpr auto kPatchFields = std::to_array<Field<PatchOrder>>({
    {"status", kInto<&PatchOrder::status, read_text>},
    {"detail", kInto<&PatchOrder::detail, read_detail_patch>, Presence::kNullIsAValue},
    {"amount", kInto<&PatchOrder::amount, read_decimal>},
    {"items", kInto<&PatchOrder::items, read_items>},
    {"updated_at", kInto<&PatchOrder::updated_at, read_time>},
    {"if_version", kInto<&PatchOrder::if_version, read_whole_number>},
    {"if_status", kInto<&PatchOrder::if_status, read_text>},
    {"require_funds", kInto<&PatchOrder::require_funds, read_bool>},
});

constexpr auto kRefundFields = std::to_array<Field<RefundOrder>>({
    {"ref", kInto<&RefundOrder::ref, read_text>, Presence::kRequired},
    {"amount", kInto<&RefundOrder::amount, read_decimal>, Presence::kRequired},
    {"at", kInto<&RefundOrder::at, read_time>},
});

// A batch's body without its orders, which are read as they are parsed.
struct BatchEnvelope {
  bool has_orders = false;
  std::optional<OnConflict> on_conflict;
  bool atomic = false;
};

constexpr auto kBatchFields = std::to_array<Field<BatchEnvelope>>({
    {"orders", kInto<&BatchEnvelope::has_orders, read_is_array>, Presence::kRequired},
    {"on_conflict", kInto<&BatchEnvelope::on_conflict, read_on_conflict>},
    {"atomic", kInto<&BatchEnvelope::atomic, read_bool>},
});

}  // namespace

Result<CreateOrder> parse_create(std::string_view body) {
  return parse_object(body, kCreateFields);
}

Result<PatchOrder> parse_patch(OrderId id, std::string_view body) {
  PatchOrder patch = TRY(parse_object(body, kPatchFields));
  patch.id = id;
  return patch;
}

Result<RefundOrder> parse_refund(OrderId id, std::string_view body) {
  RefundOrder refund = TRY(parse_object(body, kRefundFields));
  refund.id = id;
  return refund;
}

Result<Items> parse_items(std::string_view text) {
  const json::Document document =
      TRY(json::Document::parse(text, {kMaxNesting - 1, kMaxOrderBytes}));
  if (!document.root().is_array()) return invalid_parameter("items", "must be an array");
  return read_items(document.root());
}

Result<BatchRequest> parse_batch(std::string_view body, std::optional<OnConflict> on_conflict) {
  constexpr std::size_t kBytesOfASmallOrder = 256;
  BatchRequest batch;
  batch.orders.reserve(std::min(body.size() / kBytesOfASmallOrder, kMaxBatchOrders));
  const auto take_order = [&batch](Result<Value> order) -> Result<> {
    if (batch.orders.size() == kMaxBatchOrders) {
      return Error{ErrorCode::kTooLarge,
                   fmt::format("a batch takes at most {} orders", kMaxBatchOrders), "orders"};
    }
    batch.orders.push_back(order ? read_object(*order, kCreateFields) : std::move(order.error()));
    return {};
  };
  const json::Document document =
      TRY(json::Document::parse_streaming(body, "orders", kOrderLimits, take_order));
  const BatchEnvelope envelope = TRY(read_object(document.root(), kBatchFields));

  if (on_conflict && envelope.on_conflict && on_conflict != envelope.on_conflict) {
    return invalid_parameter("on_conflict", "differs between the query and the body");
  }
  if (!on_conflict) on_conflict = envelope.on_conflict;
  batch.atomic = envelope.atomic;
  for (Result<CreateOrder>& order : batch.orders) {
    if (order) order->on_conflict = on_conflict.value_or(OnConflict::kError);
  }
  return batch;
}

Result<OnConflict> parse_on_conflict(std::string_view text) {
  if (text == "error") return OnConflict::kError;
  if (text == "update") return OnConflict::kUpdate;
  return invalid_parameter("on_conflict",
                           fmt::format("must be error or update, not {}", excerpt(text)));
}

Error in_batch(Error error, std::size_t index) {
  return inside(std::move(error), fmt::format("orders[{}]", index));
}

}  // namespace orderbase
