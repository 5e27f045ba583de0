#include "orders/guards.h"

#include <memory>
#include <span>

#include <fmt/core.h>

#include "orders/fingerprint.h"
#include "orders/legs.h"
#include "orders/lifecycle.h"
#include "orders/postings.h"

namespace orderbase {
namespace {

struct Movement {
  std::string_view from;
  std::string_view to;
  std::string_view symbol;
};

// `leg` is the amount's index in the request's legs, if it is a leg's.
Result<> check_precision(const Decimal& amount, const Movement& movement, const Policy& policy,
                         std::optional<std::size_t> leg = std::nullopt) {
  const auto decimals = static_cast<std::uint64_t>(amount.normalized().scale());
  if (decimals == 0) return {};
  for (const std::string_view party : {movement.from, movement.to}) {
    const AccountLimits limits = policy.limits_of(party, movement.symbol);
    if (!limits.decimals || decimals <= *limits.decimals) continue;
    const std::string param = leg ? fmt::format("legs[{}].amount", *leg) : "amount";
    return Error{.code = ErrorCode::kTooManyDecimals,
                 .message = fmt::format("{} is {}, but the rule {} allows {} decimals of {} for {}",
                                        param, amount.to_string(), excerpt(limits.decimals_rule),
                                        *limits.decimals, movement.symbol, excerpt(party)),
                 .param = param,
                 .details = std::make_shared<const ErrorDetails>(ErrorDetails{
                     .party = std::string(party), .symbol = std::string(movement.symbol)})};
  }
  return {};
}

Result<> check_refund_precision(const Order& order, const Refund& refund, const Policy& policy) {
  const bool takes_the_rest = !refund.ref && order.status() == kRefundedStatus;
  if (!takes_the_rest)
    TRY(check_precision(refund.amount, {order.buyer, order.seller, order.symbol}, policy));
  for (std::size_t i = 0; i < refund.legs.size(); ++i) {
    const Leg& leg = *find_leg(order.legs, refund.legs[i].name);
    TRY(check_precision(refund.legs[i].amount, {leg.from, leg.to, leg.symbol}, policy, i));
  }
  return {};
}

bool starts_to_settle(const Leg& leg, std::span<const Leg> legs_before) {
  const Leg* before = find_leg(legs_before, leg.name);
  return !leg.settled.is_zero() && (before == nullptr || before->settled.is_zero());
}

std::span<const Hold> holds_of_version(const Order& order, std::uint32_t version) {
  return version == 0 ? std::span<const Hold>() : order.history[version - 1].holds;
}

Decimal held_in(std::span<const Hold> holds, const AccountChange& account) {
  for (const Hold& hold : holds) {
    if (hold.party == account.party && hold.symbol == account.symbol) return hold.amount;
  }
  return {};
}

}  // namespace

Result<> check_decimals(const Order& order, const PriorTerms& prior, const Policy& policy) {
  const bool settles_now =
      !order.settled().is_zero() && order.posted_by(order.version()) == order.settled();
  if (prior.amount != order.amount || settles_now)
    TRY(check_precision(order.amount, {order.buyer, order.seller, order.symbol}, policy));
  const bool has_new_legs = !same_legs(prior.legs, order.legs);
  for (std::size_t i = 0; i < order.legs.size(); ++i) {
    const Leg& leg = order.legs[i];
    if (has_new_legs || starts_to_settle(leg, prior.legs))
      TRY(check_precision(leg.amount, {leg.from, leg.to, leg.symbol}, policy, i));
  }
  for (const Refund& refund : std::span(order.refunds).subspan(prior.refunds))
    TRY(check_refund_precision(order, refund, policy));
  return {};
}

Result<> check_books(const Order& order, std::uint32_t first_version, const Policy& policy,
                     std::string_view param) {
  for (std::uint32_t number = first_version; number <= order.version(); ++number) {
    const Version& version = order.history[number - 1];
    if (version.at >= policy.closed_before()) break;
    if (order.posted_by(number).is_zero() && version.legs.empty()) continue;
    return Error{ErrorCode::kPeriodClosed,
                 fmt::format("this would post at {}, but the books are closed before {}",
                             format_time(version.at), format_time(*policy.closed_before())),
                 std::string(param)};
  }
  return {};
}

std::vector<Guard> guards_of(const Order& order, const Policy& policy, GuardOptions options) {
  const std::uint32_t before = order.version() - 1;
  std::vector<Guard> guards;
  for (const AccountChange& change :
       account_changes(order, before, holds_of_version(order, before))) {
    const Decimal debit = -change.available();
    if (debit.sign() <= 0) continue;
    AccountLimits limits;
    if (!order.history.back().overrides) limits = policy.limits_of(change.party, change.symbol);
    if (options.requires_funds && limits.min_balance < Decimal()) limits = {Decimal()};
    if (!limits.min_balance) continue;
    guards.push_back({std::string(change.party), std::string(change.symbol), debit,
                      *limits.min_balance, std::string(limits.min_balance_rule)});
    if (options.follows_expiry)
      guards.back().released = held_in(holds_of_version(order, before - 1), change);
  }
  return guards;
}

Result<> check_guard(const Guard& guard, const Decimal& available) {
  const Decimal usable = available + guard.released;
  if (usable - guard.debit >= guard.floor) return {};
  std::string message =
      fmt::format("{} has {} {} available, and this needs {}", excerpt(guard.party),
                  usable.to_string(), guard.symbol, guard.debit.to_string());
  if (!guard.rule.empty()) {
    message += fmt::format("; the rule {} sets a floor of {}", excerpt(guard.rule),
                           guard.floor.to_string());
  }
  return Error{.code = ErrorCode::kInsufficientFunds,
               .message = std::move(message),
               .param = "amount",
               .details = std::make_shared<const ErrorDetails>(ErrorDetails{
                   .party = guard.party, .symbol = guard.symbol, .available = usable.to_string()})};
}

}  // namespace orderbase
