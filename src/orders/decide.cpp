#include "orders/decide.h"

#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "json/objects.h"
#include "orders/erase.h"
#include "orders/field_count.h"
#include "orders/fingerprint.h"
#include "orders/guards.h"
#include "orders/legs.h"
#include "orders/mirror.h"
#include "orders/refund.h"
#include "orders/restore.h"
#include "orders/revision.h"
#include "orders/validate.h"

namespace orderbase {
namespace {

constexpr std::string_view kDefaultType = "order";

Decision unchanged(Order order) {
  return {Effect::kUnchanged, std::move(order)};
}

// The time of an order's next version, which is never before the last one.
Result<Timestamp> next_version_time(const Order& order, std::optional<Timestamp> given,
                                    Timestamp now, std::string_view param) {
  if (!given) return std::max(now, order.updated_at());
  if (*given >= order.updated_at()) return *given;
  return invalid_parameter(param, fmt::format("must not be before the order's last change, at {}",
                                              format_time(order.updated_at())));
}

// What a past order had refunded when it was recorded.
void record_past_refund(Order& order, const CreateOrder& create, const Version& first) {
  // Even a zero is kept, for its decimals.
  order.refunded =
      first.status == kRefundedStatus ? order.amount : create.refunded.value_or(Decimal());
  if (order.refunded.is_zero() && !create.legs) return;
  Refund refund{.amount = order.refunded, .at = first.at};
  for (std::size_t i = 0; i < order.legs.size(); ++i) {
    const std::optional<Decimal>& refunded = (*create.legs)[i].refunded;
    if (!refunded || refunded->is_zero()) continue;
    order.legs[i].refunded = *refunded;
    refund.legs.push_back({order.legs[i].name, *refunded});
  }
  if (!refund.amount.is_zero() || !refund.legs.empty()) order.refunds.push_back(std::move(refund));
}

static_assert(kFieldsOf<CreateOrder> == 19, "carry a new field into the order");

Order first_version(CreateOrder&& create, Timestamp now, const Lifecycle& lifecycle) {
  Order order{
      .ref = std::move(create.ref),
      .buyer = std::move(create.buyer),
      .seller = std::move(create.seller),
      .type = std::move(create.type).value_or(std::string(kDefaultType)),
      .symbol = std::move(create.symbol),
      .amount = std::move(create.amount),
      .items = std::move(create.items).value_or(Items()),
      .detail = std::move(create.detail).value_or(""),
      .created_at = create.created_at.value_or(std::min(now, create.updated_at.value_or(now))),
      .took_default_status = !create.status && !lifecycle.is_open(lifecycle.initial()),
      .hold = create.hold.value_or(false),
      .is_mirrored = create.expires_at && create.on_conflict == OnConflict::kUpdate,
      .expires_at = create.expires_at,
  };
  if (create.legs) order.legs = complete_legs(*create.legs, order);
  if (create.tags) order.tags = std::move(*create.tags);
  Version version{.at = create.updated_at.value_or(order.created_at),
                  .status = std::move(create.status).value_or(lifecycle.initial()),
                  .overrides = create.overrides};
  record_past_refund(order, create, version);
  const bool settles = lifecycle.settles(version.status);
  append_version(order, std::move(version), settles, lifecycle);
  order.awaits_expiry = order.expires_at && can_still_expire(order, lifecycle);
  return order;
}

// The lifecycle's initial status may have changed since the order was created. Any open first
// status is taken as a possible default, so that a usual order needs no stored flag.
bool may_have_taken_default_status(const Order& order, const Lifecycle& lifecycle) {
  const Version& first = order.history.front();
  return order.took_default_status || (first.settled.is_zero() && lifecycle.is_open(first.status));
}

Result<Decision> repeat(CreateOrder create, Order stored, const Lifecycle& lifecycle) {
  if (create.created_at && *create.created_at != stored.created_at) {
    return ref_conflict(stored, "another created_at");
  }
  if (create.updated_at && *create.updated_at != stored.history.front().at) {
    return ref_conflict(stored, "was created with another updated_at");
  }
  if (!create.status && may_have_taken_default_status(stored, lifecycle))
    create.status = stored.history.front().status;
  const Order again = first_version(std::move(create), stored.created_at, lifecycle);
  if (!same_create(again, stored))
    return ref_conflict(stored, "was created by a different request");
  return unchanged(std::move(stored));
}

Result<Decision> decide_command(CreateOrder&& create, std::optional<Order>&& stored, Timestamp now,
                                const Lifecycle& lifecycle) {
  if (!stored) {
    Decision created{Effect::kCreated, first_version(std::move(create), now, lifecycle)};
    TRY(check_size(created.order));
    return created;
  }
  if (create.on_conflict == OnConflict::kUpdate) {
    return decide_mirror(std::move(create), std::move(*stored), lifecycle);
  }
  return repeat(std::move(create), std::move(*stored), lifecycle);
}

Result<> check_version(std::optional<std::uint64_t> if_version, const Order& order) {
  if (!if_version || *if_version == order.version()) return {};
  return Error{ErrorCode::kVersionConflict,
               fmt::format("the order is at version {}, not {}", order.version(), *if_version),
               "if_version"};
}

Result<> check_conditions(const PatchOrder& patch, const Order& order) {
  TRY(check_version(patch.if_version, order));
  if (patch.if_status && *patch.if_status != order.status()) {
    return Error{ErrorCode::kVersionConflict,
                 fmt::format("the order is {}, not {}", order.status(), *patch.if_status),
                 "if_status"};
  }
  return {};
}

Result<Decision> decide_command(PatchOrder&& patch, std::optional<Order>&& stored, Timestamp now,
                                const Lifecycle& lifecycle) {
  if (!stored) return order_not_found(patch.id);
  TRY(check_conditions(patch, *stored));
  const Timestamp at = TRY(next_version_time(*stored, patch.updated_at, now, "updated_at"));
  if (patch.status && *patch.status != stored->status() &&
      !lifecycle.allows(stored->status(), *patch.status)) {
    return invalid_transition(*stored, *patch.status, lifecycle);
  }

  Revision revision(std::move(*stored), at, lifecycle);
  if (patch.status) revision.set_status(*patch.status);
  TRY(revision.set_terms(patch.amount, patch.legs));
  if (patch.items) TRY(revision.set_items(std::move(*patch.items)));
  if (patch.detail) revision.set_detail(json::merge_patch(revision.order().detail, *patch.detail));
  if (patch.tags) revision.set_tags(std::move(*patch.tags));
  if (patch.hold) revision.set_hold(*patch.hold);
  if (patch.expires_at || patch.clears_expiry) revision.set_expiry(patch.expires_at);
  return std::move(revision).finish(patch.overrides);
}

Result<Decision> decide_command(RefundOrder&& refund, std::optional<Order>&& stored, Timestamp now,
                                const Lifecycle& lifecycle) {
  if (!stored) return order_not_found(refund.id);
  if (TRY(is_repeated_refund(refund, *stored))) return unchanged(std::move(*stored));
  TRY(check_version(refund.if_version, *stored));
  const Timestamp at = TRY(next_version_time(*stored, refund.at, now, "at"));
  TRY(check_refundable(refund, *stored));

  Revision revision(std::move(*stored), at, lifecycle);
  revision.add_refund({.ref = std::move(refund.ref),
                       .amount = refund.amount,
                       .reason = std::move(refund.reason),
                       .items = std::move(refund.items),
                       .legs = std::move(refund.legs)});
  return std::move(revision).finish(refund.overrides);
}

Result<Decision> decide_command(EraseOrder&& erase, std::optional<Order>&& stored,
                                Timestamp /*now*/, const Lifecycle& /*lifecycle*/) {
  if (!stored) return order_not_found(erase.id);
  return decide_erase(*std::move(stored), erase.keep);
}

Result<Decision> decide_command(RestoreOrder&& restore, std::optional<Order>&& stored,
                                Timestamp /*now*/, const Lifecycle& lifecycle) {
  return decide_restore(std::move(restore.order), std::move(stored), lifecycle);
}

// decide() has expired the order by now, if that was due.
Result<Decision> decide_command(ExpireOrder expire, std::optional<Order>&& stored,
                                Timestamp /*now*/, const Lifecycle& /*lifecycle*/) {
  if (!stored) return order_not_found(expire.id);
  return unchanged(*std::move(stored));
}

// Returns whether the order was due.
bool expire_if_due(Order& order, Timestamp now, const Lifecycle& lifecycle) {
  const std::optional<Timestamp> due = order.due_at();
  if (!due || now < *due) return false;
  const Timestamp at = std::max(*due, order.updated_at());
  order = Revision(std::move(order), at, lifecycle).expire();
  return true;
}

// The field of the request that dates its version.
std::string_view time_param_of(const Command& command) {
  if (const auto* create = std::get_if<CreateOrder>(&command))
    return create->updated_at ? "updated_at" : "created_at";
  if (std::holds_alternative<RefundOrder>(command)) return "at";
  return std::holds_alternative<RestoreOrder>(command) ? "history" : "updated_at";
}

// What decide() needs of the stored order after that has been moved into its next version.
struct PriorState {
  PriorState(const std::optional<Order>& stored, const Policy& policy) {
    if (!stored) return;
    version = stored->version();
    fixed_versions = stored->fixed_versions();
    status = stored->status();
    if (policy.has_decimals()) terms = {stored->amount, stored->legs, stored->refunds.size()};
  }

  std::uint32_t version = 0;
  std::uint32_t fixed_versions = 0;
  std::string status;
  PriorTerms terms;
};

Result<> apply_policy(const Command& command, const PriorState& prior, const Policy& policy,
                      Decision& decision) {
  const bool is_restore = std::holds_alternative<RestoreOrder>(command);
  if (!is_restore && policy.has_decimals())
    TRY(check_decimals(decision.order, prior.terms, policy));
  if (policy.closed_before())
    TRY(check_books(decision.order, prior.fixed_versions + 1, policy, time_param_of(command)));
  const GuardOptions options{requires_funds(command), /*follows_expiry=*/decision.changed_anyway};
  if (!is_restore && (options.requires_funds || policy.has_floors()))
    decision.guards = guards_of(decision.order, policy, options);
  return {};
}

bool reports_order_state(const Error& error) {
  return error.code == ErrorCode::kVersionConflict || error.code == ErrorCode::kInvalidTransition;
}

}  // namespace

bool requires_funds(const Command& command) {
  if (const auto* create = std::get_if<CreateOrder>(&command)) return create->require_funds;
  if (const auto* patch = std::get_if<PatchOrder>(&command)) return patch->require_funds;
  if (const auto* refund = std::get_if<RefundOrder>(&command)) return refund->require_funds;
  return false;
}

bool overrides_floors(const Command& command) {
  if (const auto* create = std::get_if<CreateOrder>(&command)) return create->overrides;
  if (const auto* patch = std::get_if<PatchOrder>(&command)) return patch->overrides;
  if (const auto* refund = std::get_if<RefundOrder>(&command)) return refund->overrides;
  return false;
}

std::optional<OrderId> id_in(const Command& command) {
  if (const auto* patch = std::get_if<PatchOrder>(&command)) return patch->id;
  if (const auto* refund = std::get_if<RefundOrder>(&command)) return refund->id;
  if (const auto* erase = std::get_if<EraseOrder>(&command)) return erase->id;
  if (const auto* restore = std::get_if<RestoreOrder>(&command)) return restore->order.id;
  if (const auto* expire = std::get_if<ExpireOrder>(&command)) return expire->id;
  return std::nullopt;
}

std::optional<RefKeyView> ref_in(const Command& command) {
  const auto ref_of = [](const auto& order) -> std::optional<RefKeyView> {
    if (!order.ref) return std::nullopt;
    return RefKeyView{*order.ref, order.buyer, order.seller};
  };
  if (const auto* create = std::get_if<CreateOrder>(&command)) return ref_of(*create);
  if (const auto* restore = std::get_if<RestoreOrder>(&command)) return ref_of(restore->order);
  return std::nullopt;
}

Result<Decision> decide(Command&& command, Facts&& facts, const Lifecycle& lifecycle) {
  static const Policy kNoPolicy;
  const Policy& policy = facts.policy != nullptr ? *facts.policy : kNoPolicy;
  const bool has_expired = facts.stored && !std::holds_alternative<RestoreOrder>(command) &&
                           expire_if_due(*facts.stored, facts.now, lifecycle);
  const PriorState prior(facts.stored, policy);
  Result<Decision> decision = std::visit(
      [&](auto& asked) -> Result<Decision> {
        TRY(validate(asked, lifecycle));
        return decide_command(std::move(asked), std::move(facts.stored), facts.now, lifecycle);
      },
      command);
  // Every path returns this one object, so that the order in it is not moved.
  if (decision) {
    if (has_expired) decision->changed_anyway = true;
    if (decision->effect != Effect::kUnchanged) {
      Result<> allowed = apply_policy(command, prior, policy, *decision);
      if (!allowed) decision = std::move(allowed.error());
    } else if (has_expired && std::holds_alternative<ExpireOrder>(command)) {
      decision->effect = Effect::kUpdated;
    }
  } else if (reports_order_state(decision.error())) {
    decision.error().details = std::make_shared<const ErrorDetails>(
        ErrorDetails{.status = prior.status, .version = prior.version});
  }
  return decision;
}

Error order_not_found(OrderId id) {
  return {ErrorCode::kNotFound, fmt::format("there is no order {}", id)};
}

}  // namespace orderbase
