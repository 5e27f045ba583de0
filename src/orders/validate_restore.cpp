// The checks of an exported order, whose history comes from outside and must add up.

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "json/fields.h"
#include "orders/erase.h"
#include "orders/field_count.h"
#include "orders/legs.h"
#include "orders/limits.h"
#include "orders/postings.h"
#include "orders/validate.h"

namespace orderbase {
namespace {

Result<> check_restored_id(const Order& order) {
  // Later ids are above this one, and must fit in a signed 64-bit number.
  constexpr OrderId kMaxRestoredId = OrderId{1} << 62;
  if (order.id == 0 || order.id > kMaxRestoredId)
    return invalid_parameter("id", fmt::format("must be from 1 to {}", kMaxRestoredId));
  if (make_order_id(sequence_of(order.id), order.buyer) == order.id) return {};
  return invalid_parameter("id", "is not one that an order of this buyer can have");
}

Result<> check_history(const Order& order) {
  // Past the limit can come an expiry and a final status. Erasures can come before and after the
  // latter, and one more to drop the fingerprint that an erasure in format 1 kept.
  const bool has_expired = std::ranges::any_of(order.history, &Version::expired);
  if (order.version() > kMaxVersions + (order.erased_version == 0 ? 1 : 4) + (has_expired ? 1 : 0))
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
    if (Result<> parts = check_refund_parts(refund.reason, refund.items, refund.legs); !parts)
      return json::inside(std::move(parts.error()), "refunds", &refund - order.refunds.data());
    const bool is_of_legs_alone = refund.amount.is_zero() && !refund.legs.empty();
    if (!is_of_legs_alone && refund.amount.sign() * order.amount.sign() <= 0)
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

Result<> check_restored_legs(const Order& order) {
  std::vector<LegRequest> requests;
  requests.reserve(order.legs.size());
  for (const Leg& leg : order.legs)
    requests.push_back({leg.name, leg.from, leg.to, leg.symbol, leg.amount, leg.refunded});
  TRY(check_legs(requests));

  std::map<std::string_view, Decimal> named;
  for (const Refund& refund : order.refunds) {
    for (const RefundLine& line : refund.legs) {
      if (find_leg(order.legs, line.name) == nullptr)
        return invalid_parameter("refunds", "must name only legs that the order has");
      named[line.name] += line.amount;
    }
  }
  const bool is_unsettled = order.settled().is_zero() && order.amount != order.refunded;
  for (const Leg& leg : order.legs) {
    const bool is_all_refunded = leg.refundable && leg.refunded == leg.amount;
    if (is_all_refunded ? named[leg.name] > leg.refunded : named[leg.name] != leg.refunded)
      return invalid_parameter("legs", "must each have the sum of their refunds as refunded");
    const bool settles = leg.settled == leg.amount - leg.refunded;
    const bool follows_order = leg.settled.is_zero() ? settles || order.settled().is_zero()
                                                     : settles && !(leg.refundable && is_unsettled);
    if (!follows_order)
      return invalid_parameter("legs", "must each settle amount less refunded, with their order");
  }
  return {};
}

Result<> check_version_parts(const Version& version) {
  if (version.legs.size() > kMaxLegs || version.holds.size() > kMaxLegs + 1)
    return invalid_parameter("history", "has more postings or holds than a version can make");
  for (const LegPosting& leg : version.legs) {
    for (const std::string* name : {&leg.name, &leg.from, &leg.to, &leg.symbol})
      TRY(check_name(*name, "history.legs"));
    if (leg.amount.is_zero()) return invalid_parameter("history.legs", "must not post zero");
  }
  const Hold* before = nullptr;
  for (const Hold& hold : version.holds) {
    TRY(check_name(hold.party, "history.holds"));
    TRY(check_name(hold.symbol, "history.holds"));
    if (hold.amount.sign() <= 0 || (before != nullptr && std::tie(before->party, before->symbol) >=
                                                             std::tie(hold.party, hold.symbol)))
      return invalid_parameter("history.holds", "must be positive, and sorted by party and symbol");
    before = &hold;
  }
  return {};
}

// Legs that the order had earlier must have been reversed, and the others add up to `settled`.
Result<> check_leg_postings(const Order& order) {
  using Names = std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>;
  std::map<Names, Decimal> sums;
  for (const Version& version : order.history) {
    for (const LegPosting& leg : version.legs) {
      Decimal& sum = sums[{leg.name, leg.from, leg.to, leg.symbol}];
      if ((sum += leg.amount).sign() < 0)
        return invalid_parameter("history", "must not reverse more of a leg than it has posted");
    }
  }
  for (const Leg& leg : order.legs) sums[{leg.name, leg.from, leg.to, leg.symbol}] -= leg.settled;
  if (std::ranges::all_of(sums, [](const auto& sum) { return sum.second.is_zero(); })) return {};
  return invalid_parameter("history", "must post what each leg has settled, and no more");
}

Result<> check_postings_and_holds(const Order& order) {
  for (std::uint32_t number = 1; number <= order.version(); ++number) {
    const Version& version = order.history[number - 1];
    TRY(check_version_parts(version));
    const bool moves_money = !order.posted_by(number).is_zero() || !version.legs.empty();
    if (version.expired && (number == 1 || moves_money || !version.holds.empty()))
      return invalid_parameter("history", "must not start with an expiry, or post or hold in one");
  }
  if (!order.holds().empty() && (!order.hold || order.holds() != holds_for(order)))
    return invalid_parameter("history", "must end with the holds that the order's amounts give");
  return check_leg_postings(order);
}

}  // namespace

static_assert(kFieldsOf<Order> == 25, "check a new field in a restore");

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
  TRY(check_time(order.expires_at, "expires_at"));
  TRY(check_tags(order.tags));
  TRY(check_restored_legs(order));
  TRY(check_postings_and_holds(order));
  TRY(check_money_size(order, kMaxFinalMoneyBytes));
  if (order.erased_version > order.version())
    return invalid_parameter("erased_version", "must be a version of the order");
  if (order.stays_erased && (order.erased_version == 0 || has_details(order)))
    return invalid_parameter("stays_erased", "is only for an erased order without details");
  TRY(check_items(order.items));
  return check_size(order);
}

}  // namespace orderbase
