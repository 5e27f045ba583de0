#include "orders/validate.h"

#include <fmt/core.h>

#include "base/text.h"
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

Result<> check_items(const std::optional<Items>& items) {
  if (!items || items->size() <= kMaxItems) return {};
  return Error{ErrorCode::kTooLarge,
               fmt::format("the order has {} items; the limit is {}", items->size(), kMaxItems),
               "items"};
}

Result<> check_refunded(const CreateOrder& create) {
  if (!create.refunded || create.refunded->is_zero()) return {};
  TRY(check_amount(create.refunded, "refunded"));
  // The one way to a negative `refunded`, so an order that came to it can be sent as it reads.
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

}  // namespace

Result<> validate(const CreateOrder& create, const Lifecycle& lifecycle) {
  if (create.ref) TRY(check_name(*create.ref, "ref"));
  TRY(check_name(create.buyer, "buyer"));
  TRY(check_name(create.seller, "seller"));
  TRY(check_name(create.symbol, "symbol"));
  if (create.type) TRY(check_name(*create.type, "type"));
  if (create.status) TRY(lifecycle.check(*create.status, "status"));
  TRY(check_amount(create.amount, "amount"));
  TRY(check_refunded(create));
  TRY(check_items(create.items));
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
  TRY(check_items(patch.items));
  return check_time(patch.updated_at, "updated_at");
}

Result<> validate(const RefundOrder& refund, const Lifecycle& /*lifecycle*/) {
  TRY(check_name(refund.ref, "ref"));
  TRY(check_amount(refund.amount, "amount"));
  if (refund.amount.sign() <= 0) return invalid_parameter("amount", "must be positive");
  return check_time(refund.at, "at");
}

Result<> check_size(const Order& order) {
  if (content_fits(order, kMaxOrderBytes)) return {};
  return Error{ErrorCode::kTooLarge,
               fmt::format("the order would be larger than the limit of {} bytes", kMaxOrderBytes)};
}

}  // namespace orderbase
