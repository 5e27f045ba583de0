#include "store/model/commands.h"

#include <algorithm>
#include <memory>
#include <set>

#include "store/model/versions.h"

namespace orderbase::plain {
namespace {

using enum ErrorCode;
using LegRequests = std::vector<LegRequest>;

Result<> check_legs_and_tags(const auto& command) {
  std::set<std::string> names;
  for (const LegRequest& leg : command.legs.value_or(LegRequests())) {
    if (!names.insert(leg.name).second) return Error{kInvalidParameter, "a leg twice"};
    if (leg.amount.sign() <= 0) return Error{kInvalidParameter, "a leg of nothing"};
    if (leg.refunded > leg.amount) return Error{kRefundExceedsAmount};
  }
  if (command.tags &&
      std::set(command.tags->begin(), command.tags->end()).size() < command.tags->size()) {
    return Error{kInvalidParameter, "a tag twice"};
  }
  return {};
}

bool has_moved_money(const Order& order) {
  return !order.settled().is_zero() || !order.refunded.is_zero() ||
         std::ranges::any_of(order.legs, [](const Leg& leg) {
           return !leg.settled.is_zero() || !leg.refunded.is_zero();
         });
}

// Takes the fields that a patch and a mirrored order share.
Result<Order> with_terms(Order order, const std::optional<Decimal>& amount, const auto& command) {
  const bool new_amount = amount && *amount != order.amount;
  const bool new_items = command.items && by_value(*command.items) != by_value(order.items);
  const bool new_legs =
      command.legs && by_value(legs_of(order, *command.legs)) != by_value(order.legs);
  if ((new_amount || new_items || new_legs) && has_moved_money(order))
    return refused_for_its_state(kInvalidTransition, order, new_legs ? "settled legs" : "");
  if (new_amount && !order.legs.empty() && !command.legs)
    return Error{kInvalidParameter, "legs not restated"};
  if (new_amount) order.amount = *amount;
  if (new_items) order.items = *command.items;
  if (new_legs) order.legs = legs_of(order, *command.legs);
  if (command.tags && by_value(*command.tags) != by_value(order.tags)) order.tags = *command.tags;
  order.hold = command.hold.value_or(order.hold);
  if (command.expires_at) order.expires_at = command.expires_at;
  return order;
}

Result<Timestamp> time_of_update(const Order& order, std::optional<Timestamp> given,
                                 Timestamp now) {
  if (given && *given < order.updated_at()) return Error{kInvalidParameter};
  return given.value_or(std::max(now, order.updated_at()));
}

const Leg* leg_named(const Order& order, const std::string& name) {
  const auto found = std::ranges::find(order.legs, name, &Leg::name);
  return found == order.legs.end() ? nullptr : &*found;
}

// By how much each leg of the create has more (+1) or less (-1) refunded than that of the order.
std::vector<RefundLine> differences_in_refunded(const CreateOrder& command, const Order& order,
                                                int sign) {
  std::vector<RefundLine> lines;
  for (const LegRequest& request : command.legs.value_or(LegRequests())) {
    const Leg* leg = leg_named(order, request.name);
    if (!request.refunded) continue;
    const Decimal difference = *request.refunded - (leg != nullptr ? leg->refunded : Decimal());
    if (difference.sign() == sign) lines.push_back({request.name, difference});
  }
  return lines;
}

bool takes_back_a_refund_of_a_leg(const CreateOrder& command, const Order& order) {
  const bool is_whole = order.status() == "refunded" || is_refunded_in_whole(order);
  return std::ranges::any_of(differences_in_refunded(command, order, -1), [&](const auto& line) {
    return !is_whole || !leg_named(order, line.name)->refundable;
  });
}

Decimal left_to_refund(const Order& order, const std::string& sku) {
  Decimal left;
  for (const Item& item : order.items) {
    if (item.sku == sku) left += item.quantity.value_or(Decimal(1));
  }
  for (const Refund& refund : order.refunds) {
    for (const RefundLine& line : refund.items) {
      if (line.name == sku) left -= line.amount;
    }
  }
  return left;
}

}  // namespace

Error refused_for_its_state(ErrorCode code, const Order& stored, std::string cause) {
  return {.code = code,
          .message = std::move(cause),
          .details = std::make_shared<ErrorDetails>(
              ErrorDetails{.status = stored.status(), .version = stored.version()})};
}

Result<> check(const PatchOrder& command) {
  if (command.status && stage_of(*command.status) == kUnknown) return Error{kInvalidParameter};
  for (const LegRequest& leg : command.legs.value_or(LegRequests())) {
    if (leg.refunded) return Error{kInvalidParameter};
  }
  return check_legs_and_tags(command);
}

Result<> check(const RefundOrder& command) {
  if (command.amount.sign() < 0 || (command.amount.is_zero() && command.legs.empty()))
    return Error{kInvalidParameter};
  for (const auto& lines : {command.items, command.legs}) {
    for (const RefundLine& line : lines) {
      if (line.amount.sign() <= 0) return Error{kInvalidParameter};
    }
  }
  return {};
}

Result<Order> first_version(const CreateOrder& command, Timestamp now) {
  const std::string status = command.status.value_or("pending");
  Decimal back = command.refunded.value_or(Decimal());
  const Timestamp created_at =
      command.created_at.value_or(std::min(now, command.updated_at.value_or(now)));
  const Timestamp at = command.updated_at.value_or(created_at);
  if (stage_of(status) == kUnknown) return Error{kInvalidParameter};
  if (!back.within_limits()) return Error{kInvalidParameter};
  if (back.sign() > 0 && back > command.amount) return Error{kRefundExceedsAmount};
  TRY(check_legs_and_tags(command));
  if (created_at < 0 || at < created_at) return Error{kInvalidParameter};

  if (status == "refunded") back = command.amount;
  Order order{.ref = command.ref,
              .buyer = command.buyer,
              .seller = command.seller,
              .type = command.type.value_or("order"),
              .symbol = command.symbol,
              .amount = command.amount,
              .items = command.items.value_or(Items()),
              .detail = command.detail.value_or(""),
              .created_at = created_at,
              .hold = command.hold.value_or(false),
              .is_mirrored = command.on_conflict == OnConflict::kUpdate && command.expires_at,
              .expires_at = command.expires_at,
              .tags = command.tags.value_or(std::vector<std::string>())};
  order.legs = legs_of(order, command.legs.value_or(LegRequests()));
  const Refund refund{.amount = back, .at = at, .legs = differences_in_refunded(command, order, 1)};
  if (!back.is_zero() || !refund.legs.empty()) add_refund(order, refund);
  order.refunded = back;
  add_version(order, status, at);
  return order;
}

Result<std::optional<Order>> mirrored(const CreateOrder& command, const Order& stored) {
  const Timestamp at = command.updated_at.value();
  std::string status = command.status.value_or(stored.status());
  // Refunding the rest makes an order refunded, whatever the other system still calls it.
  const bool refunds_all = settles(status) && command.refunded == command.amount;
  if (refunds_all && stored.status() == "refunded") status = "refunded";
  const bool further_on = is_further_on(stored.status(), status);
  const Timestamp known = std::max(stored.updated_at(), stored.confirmed_at.value_or(0));
  Decimal back = command.refunded.value_or(stored.refunded);
  const bool refunds_more = stored.refunded.sign() >= 0 && back > stored.refunded;
  const bool refunds_a_leg = !differences_in_refunded(command, stored, 1).empty();
  if (at < known || (at == known && !further_on && !refunds_more && !refunds_a_leg)) {
    const bool was_paid_before_expiry = stored.history.back().expired && settles(status) &&
                                        at >= stored.history[stored.version() - 2].at;
    if (was_paid_before_expiry) return refused_for_its_state(kInvalidTransition, stored);
    return std::optional<Order>();
  }
  // At an equal time neither the status nor any `refunded` goes back.
  if (at == known && is_further_on(status, stored.status())) status = stored.status();
  if (at == known && !refunds_more) back = stored.refunded;
  if (command.type.value_or(stored.type) != stored.type || command.symbol != stored.symbol ||
      command.created_at.value_or(stored.created_at) != stored.created_at) {
    return Error{.code = kRefConflict, .order_id = stored.id};
  }
  if (status != stored.status() && !further_on)
    return refused_for_its_state(kInvalidTransition, stored);
  if (command.status != "refunded" && back != stored.refunded && !refunds_more)
    return refused_for_its_state(kInvalidTransition, stored);
  if (at > known && takes_back_a_refund_of_a_leg(command, stored))
    return refused_for_its_state(kInvalidTransition, stored, "a leg's refunded falls");

  Order order = TRY(with_terms(stored, command.amount, command));
  order.detail = command.detail.value_or(order.detail);
  order.is_mirrored = order.is_mirrored || order.expires_at;
  const bool rises = command.status != "refunded" && refunds_more;
  const Refund refund{.amount = rises ? back - stored.refunded : Decimal(),
                      .at = at,
                      .legs = differences_in_refunded(command, order, 1)};
  if (rises || !refund.legs.empty()) add_refund(order, refund);
  const bool is_left_empty = refunds_more && settles(status) && back == order.amount;
  add_version(order, is_left_empty ? "refunded" : status, at);
  return std::optional(order);
}

Result<Order> patched(const PatchOrder& command, const Order& stored, Timestamp now) {
  if (command.if_version.value_or(stored.version()) != stored.version() ||
      command.if_status.value_or(stored.status()) != stored.status()) {
    return refused_for_its_state(kVersionConflict, stored);
  }
  const Timestamp at = TRY(time_of_update(stored, command.updated_at, now));
  const std::string status = command.status.value_or(stored.status());
  if (status != stored.status() && !is_one_move(stored.status(), status))
    return refused_for_its_state(kInvalidTransition, stored);
  Order order = TRY(with_terms(stored, command.amount, command));
  order.detail = merged(order.detail, command.detail.value_or(""));
  if (command.clears_expiry) order.expires_at.reset();
  add_version(order, status, at);
  return order;
}

Result<Order> refunded(const RefundOrder& command, const Order& stored, Timestamp now) {
  if (command.if_version.value_or(stored.version()) != stored.version())
    return refused_for_its_state(kVersionConflict, stored);
  const Timestamp at = TRY(time_of_update(stored, command.at, now));
  const bool pays = !command.amount.is_zero();
  if (pays && command.amount > stored.settled()) return Error{kRefundExceedsAmount};
  for (const RefundLine& line : command.items) {
    if (line.amount > left_to_refund(stored, line.name))
      return Error{kRefundExceedsAmount, "more than was bought"};
  }
  for (const RefundLine& line : command.legs) {
    const Leg* leg = leg_named(stored, line.name);
    if (leg == nullptr) return Error{kInvalidParameter, "an unknown leg"};
    if (line.amount > leg->settled) return Error{kRefundExceedsAmount, "more than the leg"};
  }
  Order order = stored;
  add_refund(order, {command.ref, command.amount, at, command.reason, command.items, command.legs});
  add_version(order, pays && command.amount == stored.settled() ? "refunded" : stored.status(), at);
  return order;
}

}  // namespace orderbase::plain
