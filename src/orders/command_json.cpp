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
#include "orders/validate.h"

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

Result<> read_expiry_patch(Value value, PatchOrder& patch) {
  patch.clears_expiry = value.is_null();
  if (!patch.clears_expiry) patch.expires_at = TRY(read_time(value));
  return {};
}

Result<std::vector<std::string>> read_kept_keys(Value value) {
  return json::read_texts(value, "keep");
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
    {"legs", kInto<&CreateOrder::legs, read_leg_requests>},
    {"hold", kInto<&CreateOrder::hold, read_bool>},
    {"expires_at", kInto<&CreateOrder::expires_at, read_time>},
    {"tags", kInto<&CreateOrder::tags, read_tags>},
    {"override", kInto<&CreateOrder::overrides, read_bool>},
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
    {"legs", kInto<&PatchOrder::legs, read_leg_requests>},
    {"hold", kInto<&PatchOrder::hold, read_bool>},
    {"expires_at", read_expiry_patch, Presence::kNullIsAValue},
    {"tags", kInto<&PatchOrder::tags, read_tags>},
    {"override", kInto<&PatchOrder::overrides, read_bool>},
});

constexpr auto kRefundFields = std::to_array<Field<RefundOrder>>({
    {"ref", kInto<&RefundOrder::ref, read_text>, Presence::kRequired},
    {"amount", kInto<&RefundOrder::amount, read_decimal>, Presence::kRequired},
    {"at", kInto<&RefundOrder::at, read_time>},
    {"if_version", kInto<&RefundOrder::if_version, read_whole_number>},
    {"require_funds", kInto<&RefundOrder::require_funds, read_bool>},
    {"reason", kInto<&RefundOrder::reason, read_text>},
    {"items", kInto<&RefundOrder::items, read_refunded_items>},
    {"legs", kInto<&RefundOrder::legs, read_refunded_legs>},
    {"override", kInto<&RefundOrder::overrides, read_bool>},
});

constexpr auto kEraseFields = std::to_array<Field<EraseOrder>>({
    {"keep", kInto<&EraseOrder::keep, read_kept_keys>},
});

// An entry of a batch that changes a stored order.
struct ChangeEntry {
  OrderId id = 0;
  std::optional<PatchOrder> patch;
  std::optional<RefundOrder> refund;
};

template <const auto& kFields>
auto read_nested(Value value) {
  auto nested = read_object(value, kFields);
  if (!nested) nested = inside(std::move(nested.error()), value.key());
  return nested;
}

constexpr auto kChangeFields = std::to_array<Field<ChangeEntry>>({
    {"id", kInto<&ChangeEntry::id, read_whole_number>, Presence::kRequired},
    {"patch", kInto<&ChangeEntry::patch, read_nested<kPatchFields>>},
    {"refund", kInto<&ChangeEntry::refund, read_nested<kRefundFields>>},
});

// The first key rules out a usual create, which is then not searched.
bool is_change(Value entry) {
  if (!entry.is_object() || entry.empty()) return false;
  const std::string_view first = (*entry.begin()).key();
  return first == "patch" || first == "refund" ||
         (first == "id" && (entry.find("patch") || entry.find("refund")));
}

Result<Command> read_change(Value value) {
  ChangeEntry entry = TRY(read_object(value, kChangeFields));
  if (entry.patch.has_value() == entry.refund.has_value())
    return invalid_parameter("patch", "or refund is required with id, but not both");
  if (entry.refund) {
    entry.refund->id = entry.id;
    return Command(*std::move(entry.refund));
  }
  entry.patch->id = entry.id;
  return Command(*std::move(entry.patch));
}

// A create is read where it will stay, because moving one costs as much as reading several fields.
Result<> add_batch_entry(Value entry, std::vector<Command>& commands) {
  if (is_change(entry)) return commands.push_back(TRY(read_change(entry))), Result<>();
  Result<> read =
      json::read_into(std::get<CreateOrder>(commands.emplace_back()), entry, kCreateFields);
  if (!read) commands.pop_back();
  return read;
}

Result<> add_restore_entry(Value entry, std::vector<Command>& commands) {
  commands.emplace_back(RestoreOrder{TRY(read_exported(entry))});
  return {};
}

// A batch's body without its orders, which are read as they are parsed.
struct BatchEnvelope {
  bool has_orders = false;
  std::optional<OnConflict> on_conflict;
  bool atomic = false;
  std::optional<std::string> ref;
};

constexpr auto kBatchFields = std::to_array<Field<BatchEnvelope>>({
    {"orders", kInto<&BatchEnvelope::has_orders, read_is_array>, Presence::kRequired},
    {"on_conflict", kInto<&BatchEnvelope::on_conflict, read_on_conflict>},
    {"atomic", kInto<&BatchEnvelope::atomic, read_bool>},
    {"ref", kInto<&BatchEnvelope::ref, read_text>},
});

Result<BatchEnvelope> parse_entries(std::string_view body, json::Limits limits,
                                    Result<> (*add_entry)(Value, std::vector<Command>&),
                                    BatchRequest& batch) {
  constexpr std::size_t kBytesOfASmallOrder = 256;
  batch.commands.reserve(std::min(body.size() / kBytesOfASmallOrder, kMaxBatchOrders));
  const auto take_order = [&](Result<Value> order) -> Result<> {
    if (batch.size() == kMaxBatchOrders) {
      return Error{ErrorCode::kTooLarge,
                   fmt::format("a batch takes at most {} orders", kMaxBatchOrders), "orders"};
    }
    Result<> added = order ? add_entry(*order, batch.commands) : std::move(order.error());
    if (!added) batch.malformed.push_back({batch.size(), std::move(added.error())});
    return {};
  };
  const json::Document document =
      TRY(json::Document::parse_streaming(body, "orders", limits, take_order));
  const BatchEnvelope envelope = TRY(read_object(document.root(), kBatchFields));
  if (envelope.ref) TRY(check_name(*envelope.ref, "ref"));
  if (envelope.ref && !envelope.atomic)
    return invalid_parameter("ref", "is only for a batch with \"atomic\": true");
  batch.atomic = envelope.atomic;
  batch.ref = envelope.ref;
  return envelope;
}

}  // namespace

Result<CreateOrder> parse_create(std::string_view body) {
  return parse_object(body, kCreateFields);
}

static_assert(kFieldsOf<CreateOrder> == 19, "add a new field here and to kCreateFields");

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
  if (create.legs) write_leg_requests(out.key("legs"), *create.legs);
  if (create.hold) out.key("hold").boolean(*create.hold);
  if (create.expires_at) out.key("expires_at").time(*create.expires_at);
  if (create.tags) write_tags(out.key("tags"), *create.tags);
  if (create.overrides) out.key("override").boolean(true);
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
  EraseOrder erase = body.empty() ? EraseOrder() : TRY(parse_object(body, kEraseFields));
  erase.id = id;
  // A party's erasure must refuse these even if the party has no order.
  TRY(check_kept_keys(erase.keep));
  return erase;
}

Result<Items> parse_items(std::string_view text) {
  const json::Document document =
      TRY(json::Document::parse(text, {kMaxNesting - 1, kMaxOrderBytes}));
  if (!document.root().is_array()) return invalid_parameter("items", "must be an array");
  return read_items(document.root());
}

Result<std::vector<LegRequest>> parse_legs(std::string_view text) {
  const json::Document document = TRY(json::Document::parse(text, kOrderLimits));
  return read_leg_requests(document.root());
}

Result<std::vector<std::string>> parse_tags(std::string_view text) {
  const json::Document document = TRY(json::Document::parse(text, kOrderLimits));
  return read_tags(document.root());
}

Result<BatchRequest> parse_batch(std::string_view body, std::optional<OnConflict> on_conflict) {
  BatchRequest batch;
  const BatchEnvelope envelope = TRY(parse_entries(body, kOrderLimits, add_batch_entry, batch));
  if (on_conflict && envelope.on_conflict && on_conflict != envelope.on_conflict) {
    return invalid_parameter("on_conflict", "differs between the query and the body");
  }
  if (!on_conflict) on_conflict = envelope.on_conflict;
  if (on_conflict != OnConflict::kUpdate) return batch;
  for (Command& command : batch.commands) {
    if (auto* create = std::get_if<CreateOrder>(&command))
      create->on_conflict = OnConflict::kUpdate;
  }
  return batch;
}

Result<BatchRequest> parse_restore(std::string_view body) {
  BatchRequest batch;
  TRY(parse_entries(body, kExportLimits, add_restore_entry, batch));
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
  return inside(std::move(error), "orders", index);
}

}  // namespace orderbase
