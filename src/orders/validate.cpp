#include "orders/validate.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "json/fields.h"
#include "orders/field_count.h"
#include "orders/limits.h"
#include "orders/order_json.h"

namespace orderbase {
namespace {

Result<> check_count(std::size_t count, std::string_view param, std::size_t limit) {
  if (count <= limit) return {};
  return Error{ErrorCode::kTooLarge,
               fmt::format("{} has {} entries; the limit is {}", param, count, limit),
               std::string(param)};
}

Result<> check_refunded_part(const Decimal& refunded, const Decimal& amount) {
  if (refunded.sign() < 0) return invalid_parameter("refunded", "must not be negative");
  if (refunded <= amount) return {};
  return Error{ErrorCode::kRefundExceedsAmount,
               fmt::format("refunded is {}, more than the amount of {}", refunded.to_string(),
                           amount.to_string()),
               "refunded"};
}

Result<> check_refunded(const CreateOrder& create) {
  if (!create.refunded || create.refunded->is_zero()) return {};
  TRY(check_amount(create.refunded, "refunded"));
  // Refunding a negative amount gives a negative `refunded`, so such an order is accepted too.
  if (create.status == kRefundedStatus && *create.refunded == create.amount) return {};
  return check_refunded_part(*create.refunded, create.amount);
}

Result<> check_times(const CreateOrder& create) {
  TRY(check_time(create.created_at, "created_at"));
  TRY(check_time(create.updated_at, "updated_at"));
  TRY(check_time(create.expires_at, "expires_at"));
  if (create.created_at && create.updated_at && *create.updated_at < *create.created_at) {
    return invalid_parameter("updated_at", "must not be before created_at");
  }
  return {};
}

// Refuses a list past its limit, and an element that `check` refuses.
template <typename Element, typename Check>
Result<> check_each(std::span<const Element> list, std::string_view name, std::size_t limit,
                    const Check& check) {
  TRY(check_count(list.size(), name, limit));
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (Result<> checked = check(list[i], list.first(i)); !checked)
      return json::inside(std::move(checked.error()), name, i);
  }
  return {};
}

template <typename Named>
Result<> check_leg_name(const Named& leg, std::span<const Named> before) {
  TRY(check_name(leg.name, "name"));
  if (std::ranges::find(before, leg.name, &Named::name) == before.end()) return {};
  return invalid_parameter("name", "is that of an earlier leg");
}

Result<> check_leg(const LegRequest& leg, std::span<const LegRequest> before) {
  TRY(check_leg_name(leg, before));
  if (leg.from) TRY(check_name(*leg.from, "from"));
  TRY(check_name(leg.to, "to"));
  if (leg.symbol) TRY(check_name(*leg.symbol, "symbol"));
  TRY(check_positive(leg.amount, "amount"));
  if (!leg.refunded) return {};
  TRY(check_amount(leg.refunded, "refunded"));
  return check_refunded_part(*leg.refunded, leg.amount);
}

Result<> check_expiry(std::optional<Timestamp> expires_at, const Lifecycle& lifecycle) {
  if (!expires_at || lifecycle.can_expire()) return {};
  return invalid_parameter("expires_at",
                           "needs a status for expired orders; name one as `expired` "
                           "in the configured [lifecycle]");
}

}  // namespace

static_assert(kFieldsOf<Order> == 25, "check a new field in a create and a patch");

Result<> validate(const CreateOrder& create, const Lifecycle& lifecycle) {
  if (create.ref) TRY(check_name(*create.ref, "ref"));
  TRY(check_name(create.buyer, "buyer"));
  TRY(check_name(create.seller, "seller"));
  TRY(check_name(create.symbol, "symbol"));
  if (create.type) TRY(check_name(*create.type, "type"));
  if (create.status) TRY(lifecycle.check(*create.status, "status"));
  TRY(check_amount(create.amount, "amount"));
  TRY(check_refunded(create));
  if (create.items) TRY(check_items(*create.items));
  if (create.legs) TRY(check_legs(*create.legs));
  if (create.tags) TRY(check_tags(*create.tags));
  TRY(check_times(create));
  if (create.on_conflict != OnConflict::kUpdate) return check_expiry(create.expires_at, lifecycle);
  constexpr std::string_view kNeeded = "is required with on_conflict=update";
  if (!create.ref) return invalid_parameter("ref", kNeeded);
  if (!create.updated_at) return invalid_parameter("updated_at", kNeeded);
  return {};
}

Result<> validate(const PatchOrder& patch, const Lifecycle& lifecycle) {
  if (patch.status) TRY(lifecycle.check(*patch.status, "status"));
  if (patch.if_status) TRY(check_name(*patch.if_status, "if_status"));
  TRY(check_amount(patch.amount, "amount"));
  if (patch.items) TRY(check_items(*patch.items));
  for (std::size_t i = 0; patch.legs && i < patch.legs->size(); ++i) {
    if ((*patch.legs)[i].refunded)
      return invalid_parameter(fmt::format("legs[{}].refunded", i), "changes only by a refund");
  }
  if (patch.legs) TRY(check_legs(*patch.legs));
  if (patch.tags) TRY(check_tags(*patch.tags));
  TRY(check_time(patch.expires_at, "expires_at"));
  TRY(check_expiry(patch.expires_at, lifecycle));
  return check_time(patch.updated_at, "updated_at");
}

Result<> validate(const RefundOrder& refund, const Lifecycle& /*lifecycle*/) {
  TRY(check_name(refund.ref, "ref"));
  if (refund.legs.empty() || !refund.amount.is_zero()) TRY(check_positive(refund.amount, "amount"));
  TRY(check_refund_parts(refund.reason, refund.items, refund.legs));
  return check_time(refund.at, "at");
}

Result<> validate(const EraseOrder& erase, const Lifecycle& /*lifecycle*/) {
  return check_kept_keys(erase.keep);
}

Result<> validate(const ExpireOrder& /*expire*/, const Lifecycle& /*lifecycle*/) {
  return {};
}

Result<> check_time(std::optional<Timestamp> time, std::string_view param) {
  if (!time || (*time >= 0 && *time <= kLatestTime)) return {};
  return invalid_parameter(param, "must be in the years 1970 to 9999");
}

Result<> check_amount(const std::optional<Decimal>& amount, std::string_view param) {
  if (!amount || amount->within_limits()) return {};
  return invalid_parameter(param,
                           fmt::format("must have at most {} digits before the point and {} after",
                                       Decimal::kMaxIntegerDigits, Decimal::kMaxScale));
}

Result<> check_positive(const Decimal& amount, std::string_view param) {
  TRY(check_amount(amount, param));
  if (amount.sign() > 0) return {};
  return invalid_parameter(param, "must be positive");
}

Result<> check_items(const Items& items) {
  if (items.size() <= kMaxItems) return {};
  return Error{ErrorCode::kTooLarge,
               fmt::format("the order has {} items; the limit is {}", items.size(), kMaxItems),
               "items"};
}

Result<> check_legs(std::span<const LegRequest> legs) {
  return check_each(legs, "legs", kMaxLegs, check_leg);
}

Result<> check_tags(std::span<const std::string> tags) {
  TRY(check_count(tags.size(), "tags", kMaxTags));
  for (auto tag = tags.begin(); tag != tags.end(); ++tag) {
    const std::string param = fmt::format("tags[{}]", tag - tags.begin());
    TRY(check_name(*tag, param));
    if (std::find(tags.begin(), tag, *tag) != tag)
      return invalid_parameter(param, "is given twice");
  }
  return {};
}

Result<> check_refund_parts(std::string_view reason, std::span<const RefundLine> items,
                            std::span<const RefundLine> legs) {
  if (reason.size() > kMaxReasonBytes)
    return invalid_parameter("reason", fmt::format("must be at most {} bytes", kMaxReasonBytes));
  TRY(check_each(items, "items", kMaxItems, [](const RefundLine& item, auto /*before*/) {
    return check_positive(item.amount, "quantity");
  }));
  return check_each(legs, "legs", kMaxLegs, [](const RefundLine& leg, auto before) -> Result<> {
    TRY(check_leg_name(leg, before));
    return check_positive(leg.amount, "amount");
  });
}

Result<> check_kept_keys(std::span<const std::string> keep) {
  return check_count(keep.size(), "keep", kMaxKeptKeys);
}

Result<> check_money_size(const Order& order, std::size_t max_bytes) {
  if (money_fits(order, max_bytes)) return {};
  return Error{ErrorCode::kTooLarge,
               fmt::format("the order's legs, postings, holds and refunds would be larger than the "
                           "limit of {} bytes; it can still move to a final status",
                           kMaxMoneyBytes)};
}

Result<> check_size(const Order& order) {
  if (content_fits(order, kMaxOrderBytes)) return {};
  return Error{ErrorCode::kTooLarge,
               fmt::format("the order would be larger than the limit of {} bytes", kMaxOrderBytes)};
}

}  // namespace orderbase
