#include "orders/legs.h"

#include <algorithm>

#include "orders/field_count.h"
#include "orders/lifecycle.h"

namespace orderbase {

static_assert(kFieldsOf<LegRequest> == 7 && kFieldsOf<Leg> == 8,
              "copy a new field of a leg here, and add it to money_json.cpp, fingerprint.cpp and "
              "order_codec.cpp");

std::vector<Leg> complete_legs(std::span<const LegRequest> requests, const Order& order) {
  std::vector<Leg> legs;
  legs.reserve(requests.size());
  for (const LegRequest& request : requests) {
    legs.push_back({.name = request.name,
                    .from = request.from.value_or(order.seller),
                    .to = request.to,
                    .symbol = request.symbol.value_or(order.symbol),
                    .amount = request.amount,
                    .refundable = request.refundable});
  }
  return legs;
}

const Leg* find_leg(std::span<const Leg> legs, std::string_view name) {
  const auto found = std::ranges::find(legs, name, &Leg::name);
  return found == legs.end() ? nullptr : &*found;
}

bool is_wholly_refunded(const Order& order, std::string_view status) {
  return status == kRefundedStatus || (!order.refunded.is_zero() && order.refunded == order.amount);
}

void record_refund(Order& order, Refund refund) {
  order.refunded += refund.amount;
  for (const RefundLine& line : refund.legs)
    std::ranges::find(order.legs, line.name, &Leg::name)->refunded += line.amount;
  order.refunds.push_back(std::move(refund));
}

std::vector<LegPosting> settle_legs(Order& order, std::string_view status, bool settles) {
  std::vector<LegPosting> postings;
  for (Leg& leg : order.legs) {
    if (leg.refundable && leg.refunded != leg.amount && is_wholly_refunded(order, status))
      leg.refunded += leg.amount - leg.refunded;
    // An order that was refunded had been paid, whether or not a version here says so.
    const bool stays = !leg.refundable && (!leg.settled.is_zero() || status == kRefundedStatus);
    Decimal settled = settles || stays ? leg.amount - leg.refunded : Decimal();
    if (settled != leg.settled)
      postings.push_back({leg.name, leg.from, leg.to, leg.symbol, settled - leg.settled});
    leg.settled = std::move(settled);
  }
  return postings;
}

}  // namespace orderbase
