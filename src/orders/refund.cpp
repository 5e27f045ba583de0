#include "orders/refund.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "orders/fingerprint.h"
#include "orders/legs.h"

namespace orderbase {
namespace {

Error refund_exceeds(std::string param, std::string message) {
  return {ErrorCode::kRefundExceedsAmount, std::move(message), std::move(param)};
}

Result<> check_items_left(const RefundOrder& refund, const Order& order) {
  std::map<std::string_view, Decimal> left;
  for (const RefundLine& line : refund.items) left[line.name];
  const auto add = [&](std::string_view sku, const Decimal& quantity) {
    if (const auto found = left.find(sku); found != left.end()) found->second += quantity;
  };
  for (const Item& item : order.items) {
    if (item.sku) add(*item.sku, item.quantity.value_or(Decimal(1)));
  }
  for (const Refund& earlier : order.refunds) {
    for (const RefundLine& line : earlier.items) add(line.name, -line.amount);
  }
  for (std::size_t i = 0; i < refund.items.size(); ++i) {
    const RefundLine& line = refund.items[i];
    Decimal& quantity = left[line.name];
    if (line.amount > quantity) {
      return refund_exceeds(
          fmt::format("items[{}].quantity", i),
          fmt::format("cannot refund {} of {}: the order has {} that are not refunded",
                      line.amount.to_string(), excerpt(line.name), quantity.to_string()));
    }
    quantity -= line.amount;
  }
  return {};
}

Result<> check_legs_left(const RefundOrder& refund, const Order& order) {
  for (std::size_t i = 0; i < refund.legs.size(); ++i) {
    const RefundLine& line = refund.legs[i];
    const Leg* leg = find_leg(order.legs, line.name);
    if (leg == nullptr) {
      return invalid_parameter(
          fmt::format("legs[{}].name", i),
          fmt::format("is {}, but the order has no such leg", excerpt(line.name)));
    }
    if (line.amount <= leg->settled) continue;
    return refund_exceeds(
        fmt::format("legs[{}].amount", i),
        fmt::format("cannot refund {} of the leg {}: {} is settled", line.amount.to_string(),
                    excerpt(line.name), leg->settled.to_string()));
  }
  return {};
}

}  // namespace

Result<bool> is_repeated_refund(const RefundOrder& refund, const Order& order) {
  const auto earlier = std::ranges::find_if(
      order.refunds, [&](const Refund& stored) { return stored.ref == refund.ref; });
  if (earlier == order.refunds.end()) return false;
  std::string difference;
  if (earlier->amount != refund.amount) {
    difference = earlier->amount.to_string();
  } else if (!same_lines(earlier->items, refund.items)) {
    difference = "other items";
  } else if (!same_lines(earlier->legs, refund.legs)) {
    difference = "other legs";
  } else {
    return true;
  }
  return Error{ErrorCode::kRefConflict,
               "the order has a refund with this ref, but of " + difference, "ref", order.id};
}

Result<> check_refundable(const RefundOrder& refund, const Order& order) {
  if (!refund.amount.is_zero() && refund.amount > order.settled()) {
    return refund_exceeds("amount",
                          fmt::format("cannot refund {}: {} is settled", refund.amount.to_string(),
                                      order.settled().to_string()));
  }
  if (!refund.items.empty()) TRY(check_items_left(refund, order));
  return check_legs_left(refund, order);
}

}  // namespace orderbase
