#include "orders/mirror.h"

#include <algorithm>

#include <fmt/core.h>

#include "orders/field_count.h"
#include "orders/legs.h"
#include "orders/revision.h"

namespace orderbase {
namespace {

// The other system may still call a fully refunded order paid.
std::string_view mirrored_status(const CreateOrder& create, const Order& stored,
                                 const Lifecycle& lifecycle) {
  if (!create.status) return stored.status();
  const bool says_refunded = lifecycle.settles(*create.status) && create.refunded == create.amount;
  return says_refunded && stored.status() == kRefundedStatus ? kRefundedStatus : *create.status;
}

// Where statuses form a cycle neither is further on, or replays would swap them for ever.
bool is_further_on(std::string_view status, std::string_view than, const Lifecycle& lifecycle) {
  return lifecycle.leads(than, status) && !lifecycle.leads(status, than);
}

// A negative `refunded` means that a negative amount was refunded in whole, so it cannot rise.
bool has_refunded_more(const CreateOrder& create, const Order& stored) {
  return stored.refunded.sign() >= 0 && create.refunded > stored.refunded;
}

Result<> check_same_order(const CreateOrder& create, const Order& stored) {
  if (create.symbol != stored.symbol) return ref_conflict(stored, "another symbol");
  if (create.type && *create.type != stored.type) return ref_conflict(stored, "another type");
  if (create.created_at && *create.created_at != stored.created_at) {
    return ref_conflict(stored, "another created_at");
  }
  return {};
}

// How much more the other system has refunded. Status `refunded` takes all that is left anyway.
Result<Decimal> rise_in_refunded(const CreateOrder& create, const Order& stored) {
  if (!create.refunded || create.status == kRefundedStatus) return Decimal();
  if (create.refunded == stored.refunded || has_refunded_more(create, stored))
    return *create.refunded - stored.refunded;
  return Error{ErrorCode::kInvalidTransition,
               fmt::format("refunded cannot fall from {} to {}", stored.refunded.to_string(),
                           create.refunded->to_string()),
               "refunded"};
}

// Makes a copy that is as old as the stored order forget each `refunded` that is no higher, and
// returns whether any is left.
bool keep_higher_refunded(CreateOrder& create, const Order& stored) {
  if (!has_refunded_more(create, stored)) create.refunded.reset();
  bool is_any_higher = create.refunded.has_value();
  if (!create.legs) return is_any_higher;
  for (LegRequest& request : *create.legs) {
    const Leg* leg = find_leg(stored.legs, request.name);
    if (request.refunded <= (leg != nullptr ? leg->refunded : Decimal())) request.refunded.reset();
    is_any_higher = is_any_higher || request.refunded;
  }
  return is_any_higher;
}

// How much more of each leg the other system has refunded. The order must have those legs.
Result<std::vector<RefundLine>> rises_of_legs(std::span<const LegRequest> requests,
                                              const Order& order, bool was_wholly_refunded) {
  std::vector<RefundLine> rises;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const std::optional<Decimal>& refunded = requests[i].refunded;
    const Leg& leg = *find_leg(order.legs, requests[i].name);
    if (refunded > leg.refunded) rises.push_back({leg.name, *refunded - leg.refunded});
    // The other system may not count what a leg gave back with its whole order.
    if (!refunded || *refunded >= leg.refunded || (was_wholly_refunded && leg.refundable)) continue;
    const std::string param = fmt::format("legs[{}].refunded", i);
    return Error{ErrorCode::kInvalidTransition,
                 fmt::format("{} cannot fall from {} to {}", param, leg.refunded.to_string(),
                             refunded->to_string()),
                 param};
  }
  return rises;
}

// An older copy changes nothing. But if it is older only than an expiry that was made here, and
// says that the order was paid, its sender must hear that the payment is not recorded.
Result<Decision> ignore_copy(std::string_view status, Timestamp at, Order stored,
                             const Lifecycle& lifecycle) {
  if (stored.history.back().expired && lifecycle.settles(status) &&
      at >= stored.history[stored.version() - 2].at)
    return invalid_transition(stored, status, lifecycle);
  return Decision{Effect::kUnchanged, std::move(stored)};
}

static_assert(kFieldsOf<CreateOrder> == 19, "carry a new field into a mirrored order");

Result<Decision> apply_copy(CreateOrder create, std::string_view status, Order stored,
                            const Lifecycle& lifecycle) {
  Refund refund{.amount = TRY(rise_in_refunded(create, stored))};
  const bool was_wholly_refunded = is_wholly_refunded(stored, stored.status());
  Revision revision(std::move(stored), *create.updated_at, lifecycle);
  revision.set_status(status);
  TRY(revision.set_terms(create.amount, create.legs));
  if (create.items) TRY(revision.set_items(std::move(*create.items)));
  if (create.detail) revision.set_detail(std::move(*create.detail));
  if (create.tags) revision.set_tags(std::move(*create.tags));
  if (create.hold) revision.set_hold(*create.hold);
  if (create.expires_at) revision.set_expiry(create.expires_at);
  if (revision.order().expires_at) revision.set_mirrored();
  if (create.legs)
    refund.legs = TRY(rises_of_legs(*create.legs, revision.order(), was_wholly_refunded));
  if (!refund.amount.is_zero() || !refund.legs.empty()) revision.add_refund(std::move(refund));
  return std::move(revision).finish(create.overrides);
}

}  // namespace

Result<Decision> decide_mirror(CreateOrder create, Order stored, const Lifecycle& lifecycle) {
  const Timestamp at = create.updated_at.value();
  const Timestamp known = std::max(stored.updated_at(), stored.confirmed_at.value_or(0));
  std::string status(mirrored_status(create, stored, lifecycle));
  if (at < known) return ignore_copy(status, at, std::move(stored), lifecycle);
  if (at == known) {
    // The further status and the higher refunded both stand, whichever copy arrives first.
    const bool refunds_more = keep_higher_refunded(create, stored);
    if (!refunds_more && !is_further_on(status, stored.status(), lifecycle))
      return ignore_copy(status, at, std::move(stored), lifecycle);
    if (is_further_on(stored.status(), status, lifecycle)) status = stored.status();
  }
  TRY(check_same_order(create, stored));
  // leads(), not allows(): the other system may never send the statuses in between.
  if (status != stored.status() && !lifecycle.leads(stored.status(), status))
    return invalid_transition(stored, status, lifecycle);

  Decision decision = TRY(apply_copy(std::move(create), status, std::move(stored), lifecycle));
  decision.changed_anyway = decision.effect == Effect::kUnchanged;
  if (decision.changed_anyway) decision.order.confirmed_at = at;
  return decision;
}

}  // namespace orderbase
