#include "orders/command_json.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include <fmt/core.h>

#include "json/document.h"
#include "json/fields.h"
#include "orders/field_count.h"
#include "orders/limits.h"
#include "orders/order_json.h"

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
using json::Value;

constexpr json::Limits kOrderLimits{.max_depth = kMaxNesting, .max_bytes = kMaxOrderBytes};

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
    {"if_version", kInto<&RefundOrder::if_version, read_whole_number>},
    {"require_funds", kInto<&RefundOrder::require_funds, read_bool>},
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

template <typename Entry, typename Read>
Result<BatchEnvelope> parse_entries(std::string_view body, json::Limits limits, Read read,
                                    BatchOf<Entry>& batch) {
  constexpr std::size_t kBytesOfASmallOrder = 256;
  batch.orders.reserve(std::min(body.size() / kBytesOfASmallOrder, kMaxBatchOrders));
  const auto take_order = [&](Result<Value> order) -> Result<> {
    if (batch.orders.size() == kMaxBatchOrders) {
      return Error{ErrorCode::kTooLarge,
                   fmt::format("a batch takes at most {} orders", kMaxBatchOrders), "orders"};
    }
    batch.orders.push_back(order ? read(*order) : std::move(order.error()));
    return {};
  };
  const json::Document document =
      TRY(json::Document::parse_streaming(body, "orders", limits, take_order));
  const BatchEnvelope envelope = TRY(read_object(document.root(), kBatchFields));
  batch.atomic = envelope.atomic;
  return envelope;
}

}  // namespace

Result<CreateOrder> parse_create(std::string_view body) {
  return parse_object(body, kCreateFields);
}

static_assert(kFieldsOf<CreateOrder> == 14, "add a new field here and to kCreateFields");

void write_create(json::Writer& out, const CreateOrder& create) {
  out.begin_object();
  if (create.ref) out.key("ref").string(*create.ref);
  out.key("buyer").string(create.buyer);
  out.key("seller").string(create.seller);
  if (create.type) out.key("type").string(*create.type);
  out.key("symbol").string(create.symbol);
  out.key("amount").decimal(create.amount);
  if (create.status) out.key("status").string(*create.status);
  if (create.refunded) out.key("refunded").decimal(*create.refunded);
  if (create.items) write_item_list(out.key("items"), *create.items);
  if (create.detail)
    out.key("detail").raw(create.detail->empty() ? "{}" : std::string_view(*create.detail));
  if (create.created_at) out.key("created_at").time(*create.created_at);
  if (create.updated_at) out.key("updated_at").time(*create.updated_at);
  if (create.require_funds) out.key("require_funds").boolean(true);
  out.end_object();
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

Result<EraseOrder> parse_erase(OrderId id, std::string_view body) {
  if (!body.empty()) TRY(parse_object(body, std::array<json::Field<EraseOrder>, 0>()));
  return EraseOrder{id};
}

Result<Items> parse_items(std::string_view text) {
  const json::Document document =
      TRY(json::Document::parse(text, {kMaxNesting - 1, kMaxOrderBytes}));
  if (!document.root().is_array()) return invalid_parameter("items", "must be an array");
  return read_items(document.root());
}

Result<BatchRequest> parse_batch(std::string_view body, std::optional<OnConflict> on_conflict) {
  const auto read = [](Value order) { return read_object(order, kCreateFields); };
  BatchRequest batch;
  const BatchEnvelope envelope = TRY(parse_entries(body, kOrderLimits, read, batch));
  if (on_conflict && envelope.on_conflict && on_conflict != envelope.on_conflict) {
    return invalid_parameter("on_conflict", "differs between the query and the body");
  }
  if (!on_conflict) on_conflict = envelope.on_conflict;
  for (Result<CreateOrder>& order : batch.orders) {
    if (order) order->on_conflict = on_conflict.value_or(OnConflict::kError);
  }
  return batch;
}

Result<BatchOf<RestoreOrder>> parse_restore(std::string_view body) {
  const auto read = [](Value order) -> Result<RestoreOrder> {
    return RestoreOrder{TRY(read_exported(order))};
  };
  BatchOf<RestoreOrder> batch;
  TRY(parse_entries(body, kExportLimits, read, batch));
  return batch;
}

Result<OnConflict> parse_on_conflict(std::string_view text) {
  if (text == "error") return OnConflict::kError;
  if (text == "update") return OnConflict::kUpdate;
  return invalid_parameter("on_conflict",
                           fmt::format("must be error or update, not {}", excerpt(text)));
}

Error in_batch(Error error, std::size_t index) {
  ErrorDetails details = error.details ? *error.details : ErrorDetails();
  details.index = index;
  error.details = std::make_shared<const ErrorDetails>(std::move(details));
  return inside(std::move(error), fmt::format("orders[{}]", index));
}

}  // namespace orderbase
