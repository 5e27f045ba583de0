#include "orders/validate.h"

#include <set>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "orders/erase.h"
#include "orders/field_count.h"
#include "orders/limits.h"
#include "orders/order_json.h"

namespace orderbase {
namespace {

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

Result<> check_items(const Items& items) {
  if (items.size() <= kMaxItems) return {};
  return Error{ErrorCode::kTooLarge,
               fmt::format("the order has {} items; the limit is {}", items.size(), kMaxItems),
               "items"};
}

Result<> check_refunded(const CreateOrder& create) {
  if (!create.refunded || create.refunded->is_zero()) return {};
  TRY(check_amount(create.refunded, "refunded"));
  // Refunding a negative amount gives a negative `refunded`, so such an order is accepted too.
  if (create.status == kRefundedStatus && *create.refunded == create.amount) return {};
  if (create.refunded->sign() < 0) return invalid_parameter("refunded", "must not be negative");
  if (*create.refunded <= create.amount) return {};
  return Error{ErrorCode::kRefundExceedsAmount,
               fmt::format("refunded is {}, more than the amount of {}",
                           create.refunded->to_string(), create.amount.to_string()),
               "refunded"};
}

Result<> check_times(const CreateOrder& create) {
  TRY(check_time(create.created_at, "created_at"));
  TRY(check_time(create.updated_at, "updated_at"));
  if (create.created_at && create.updated_at && *create.updated_at < *create.created_at) {
    return invalid_parameter("updated_at", "must not be before created_at");
  }
  return {};
}

Result<> check_restored_id(const Order& order) {
  // Later ids are above this one, and must fit in a signed 64-bit number.
  constexpr OrderId kMaxRestoredId = OrderId{1} << 62;
  if (order.id == 0 || order.id > kMaxRestoredId)
    return invalid_parameter("id", fmt::format("must be from 1 to {}", kMaxRestoredId));
  if (make_order_id(sequence_of(order.id), order.buyer) == order.id) return {};
  return invalid_parameter("id", "is not one that an order of this buyer can have");
}

Result<> check_history(const Order& order) {
  // Past the limit can come a final status, with an erasure before and after it, and one more to
  // drop the fingerprint that an erasure in format 1 kept.
  if (order.version() > kMaxVersions + (order.erased_version == 0 ? 1 : 4))
    return invalid_parameter("history", fmt::format("is limited to {} versions", kMaxVersions));
  Timestamp before = order.created_at;
  for (const Version& version : order.history) {
    TRY(check_name(version.status, "history.status"));
    TRY(check_time(version.at, "history.at"));
    if (std::exchange(before, version.at) > version.at)
      return invalid_parameter("history", "must not go back in time, or start before created_at");
  }
  if (order.settled().is_zero() || order.settled() == order.amount - order.refunded) return {};
  return invalid_parameter("settled", "must be 0, or amount less refunded");
}

Result<> check_refund_list(const Order& order) {
  if (order.refunds.size() > 2 * order.history.size())
    return invalid_parameter("refunds", "are more than its versions can have made");
  std::set<std::string_view> refs;
  Decimal sum;
  for (const Refund& refund : order.refunds) {
    if (refund.ref) TRY(check_name(*refund.ref, "refunds.ref"));
    if (refund.ref && !refs.insert(*refund.ref).second)
      return invalid_parameter("refunds", "must not have a ref twice");
    TRY(check_time(refund.at, "refunds.at"));
    if (refund.amount.sign() * order.amount.sign() <= 0)
      return invalid_parameter("refunds", "must each have the sign of the amount");
    sum += refund.amount;
  }
  if (sum != order.refunded) return invalid_parameter("refunded", "must be the sum of refunds");
  if (order.status() == kRefundedStatus && sum != order.amount)
    return invalid_parameter("refunded", "must be the whole amount when the status is refunded");
  if (sum.is_zero() || sum == order.amount || (sum.sign() > 0 && sum < order.amount)) return {};
  return invalid_parameter("refunded", "must be from 0 to the amount");
}

// The amount can change only while nothing is settled, so only earlier versions may differ.
Result<> check_earlier_settled(const Order& order) {
  std::set<Decimal> left{order.amount};
  Decimal rest = order.amount;
  for (const Refund& refund : order.refunds) left.insert(rest = rest - refund.amount);
  for (std::size_t i = order.version() - 1; i > 0 && !order.history[i - 1].settled.is_zero(); --i) {
    if (left.contains(order.history[i - 1].settled)) continue;
    return invalid_parameter(
        "history", fmt::format("must have amount less refunds as settled in version {}", i));
  }
  return {};
}

}  // namespace

static_assert(kFieldsOf<Order> == 19, "check a new field in a create, a patch and a restore");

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
  TRY(check_times(create));
  if (create.on_conflict == OnConflict::kUpdate) {
    constexpr std::string_view kNeeded = "is required with on_conflict=update";
    if (!create.ref) return invalid_parameter("ref", kNeeded);
    if (!create.updated_at) return invalid_parameter("updated_at", kNeeded);
  }
  return {};
}

Result<> validate(const PatchOrder& patch, const Lifecycle& lifecycle) {
  if (patch.status) TRY(lifecycle.check(*patch.status, "status"));
  if (patch.if_status) TRY(check_name(*patch.if_status, "if_status"));
  TRY(check_amount(patch.amount, "amount"));
  if (patch.items) TRY(check_items(*patch.items));
  return check_time(patch.updated_at, "updated_at");
}

Result<> validate(const RefundOrder& refund, const Lifecycle& /*lifecycle*/) {
  TRY(check_name(refund.ref, "ref"));
  TRY(check_amount(refund.amount, "amount"));
  if (refund.amount.sign() <= 0) return invalid_parameter("amount", "must be positive");
  return check_time(refund.at, "at");
}

Result<> validate(const EraseOrder& /*erase*/, const Lifecycle& /*lifecycle*/) {
  return {};
}

Result<> validate(const RestoreOrder& restore, const Lifecycle& /*lifecycle*/) {
  const Order& order = restore.order;
  if (order.ref) TRY(check_name(*order.ref, "ref"));
  TRY(check_name(order.buyer, "buyer"));
  TRY(check_name(order.seller, "seller"));
  TRY(check_name(order.type, "type"));
  TRY(check_name(order.symbol, "symbol"));
  TRY(check_restored_id(order));
  TRY(check_time(order.created_at, "created_at"));
  TRY(check_time(order.confirmed_at, "confirmed_at"));
  TRY(check_history(order));
  TRY(check_refund_list(order));
  TRY(check_earlier_settled(order));
  if (order.erased_version > order.version() || (order.is_just_erased() && has_details(order)))
    return invalid_parameter("erased_version", "must be a version of the order, without details");
  if (order.stays_erased && (order.erased_version == 0 || has_details(order)))
    return invalid_parameter("stays_erased", "is only for an erased order without details");
  TRY(check_items(order.items));
  return check_size(order);
}

Result<> check_size(const Order& order) {
  if (content_fits(order, kMaxOrderBytes)) return {};
  return Error{ErrorCode::kTooLarge,
               fmt::format("the order would be larger than the limit of {} bytes", kMaxOrderBytes)};
}

}  // namespace orderbase
