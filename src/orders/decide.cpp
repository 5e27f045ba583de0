#include "orders/decide.h"

#include <algorithm>

#include <fmt/core.h>

#include "json/objects.h"
#include "orders/erase.h"
#include "orders/field_count.h"
#include "orders/fingerprint.h"
#include "orders/restore.h"
#include "orders/revision.h"
#include "orders/validate.h"

namespace orderbase {
namespace {

constexpr std::string_view kDefaultType = "order";

Decision unchanged(Order order) {
  return {Effect::kUnchanged, std::move(order)};
}

Error ref_conflict(const Order& stored, std::string_view difference) {
  return {ErrorCode::kRefConflict,
          fmt::format("order {} has this ref, buyer and seller, but {}", stored.id, difference),
          "ref", stored.id};
}

Error invalid_transition(const Order& order, std::string_view status, const Lifecycle& lifecycle) {
  const bool is_defined = lifecycle.check(order.status(), "status").has_value();
  return {ErrorCode::kInvalidTransition,
          fmt::format("an order cannot move from {} to {}{}", order.status(), status,
                      is_defined ? "" : "; add its status to the configured lifecycle again"),
          "status"};
}

// The time of an order's next version, which is never before the last one.
Result<Timestamp> next_version_time(const Order& order, std::optional<Timestamp> given,
                                    Timestamp now, std::string_view param) {
  if (!given) return std::max(now, order.updated_at());
  if (*given >= order.updated_at()) return *given;
  return invalid_parameter(param, fmt::format("must not be before the order's last change, at {}",
                                              format_time(order.updated_at())));
}

static_assert(kFieldsOf<CreateOrder> == 14,
              "carry a new field into the order, and into a mirrored one");

Order first_version(CreateOrder&& create, Timestamp now, const Lifecycle& lifecycle) {
  Order order{
      .ref = std::move(create.ref),
      .buyer = std::move(create.buyer),
      .seller = std::move(create.seller),
      .type = std::move(create.type).value_or(std::string(kDefaultType)),
      .symbol = std::move(create.symbol),
      .amount = std::move(create.amount),
      .refunded = std::move(create.refunded).value_or(Decimal()),
      .items = std::move(create.items).value_or(Items()),
      .detail = std::move(create.detail).value_or(""),
      .created_at = create.created_at.value_or(std::min(now, create.updated_at.value_or(now))),
  };
  Version version{.at = create.updated_at.value_or(order.created_at),
                  .status = std::move(create.status).value_or(lifecycle.initial())};
  if (version.status == kRefundedStatus) order.refunded = order.amount;
  if (!order.refunded.is_zero())
    order.refunds.push_back({std::nullopt, order.refunded, version.at});
  if (lifecycle.settles(version.status)) version.settled = order.amount - order.refunded;
  order.history.push_back(std::move(version));
  return order;
}

Result<Decision> repeat(CreateOrder create, Order stored, const Lifecycle& lifecycle) {
  if (create.created_at && *create.created_at != stored.created_at) {
    return ref_conflict(stored, "another created_at");
  }
  if (create.updated_at && *create.updated_at != stored.history.front().at) {
    return ref_conflict(stored, "was created with another updated_at");
  }
  const Order again = first_version(std::move(create), stored.created_at, lifecycle);
  if (fingerprint_of(again) != fingerprint_of(stored)) {
    return ref_conflict(stored, "was created by a different request");
  }
  return unchanged(std::move(stored));
}

// The other system may still call a fully refunded order paid.
std::string_view mirrored_status(const CreateOrder& create, const Order& stored,
                                 const Lifecycle& lifecycle) {
  if (!create.status) return stored.status();
  const bool says_refunded = lifecycle.settles(*create.status) && create.refunded == create.amount;
  return says_refunded && stored.status() == kRefundedStatus ? kRefundedStatus : *create.status;
}

bool is_newer(Timestamp at, std::string_view status, const Order& stored,
              const Lifecycle& lifecycle) {
  const Timestamp known = std::max(stored.updated_at(), stored.confirmed_at.value_or(0));
  if (at != known) return at > known;
  // Where statuses form a cycle neither is further on, or replays would swap them for ever.
  return lifecycle.leads(stored.status(), status) && !lifecycle.leads(status, stored.status());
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
  if (*create.refunded >= stored.refunded) return *create.refunded - stored.refunded;
  return Error{ErrorCode::kInvalidTransition,
               fmt::format("refunded cannot fall from {} to {}", stored.refunded.to_string(),
                           create.refunded->to_string()),
               "refunded"};
}

Result<Decision> mirror(CreateOrder create, Order stored, const Lifecycle& lifecycle) {
  const Timestamp at = create.updated_at.value();
  const std::string status(mirrored_status(create, stored, lifecycle));
  if (!is_newer(at, status, stored, lifecycle)) return unchanged(std::move(stored));
  TRY(check_same_order(create, stored));
  // The other system's steps in between may never arrive.
  if (status != stored.status() && !lifecycle.leads(stored.status(), status)) {
    return invalid_transition(stored, status, lifecycle);
  }
  const Decimal refund = TRY(rise_in_refunded(create, stored));

  Revision revision(std::move(stored), at, lifecycle);
  revision.set_status(status);
  TRY(revision.set_amount(create.amount));
  if (create.items) TRY(revision.set_items(std::move(*create.items)));
  if (create.detail) revision.set_detail(std::move(*create.detail));
  if (!refund.is_zero()) revision.add_refund(std::nullopt, refund);
  Decision decision = TRY(std::move(revision).finish());
  decision.confirms = decision.effect == Effect::kUnchanged;
  if (decision.confirms) decision.order.confirmed_at = at;
  return decision;
}

Result<Decision> carry_out(CreateOrder&& create, std::optional<Order>&& stored, Timestamp now,
                           const Lifecycle& lifecycle) {
  if (!stored) {
    Decision created{Effect::kCreated, first_version(std::move(create), now, lifecycle)};
    TRY(check_size(created.order));
    return created;
  }
  if (create.on_conflict == OnConflict::kUpdate) {
    return mirror(std::move(create), std::move(*stored), lifecycle);
  }
  return repeat(std::move(create), std::move(*stored), lifecycle);
}

Result<> check_conditions(const PatchOrder& patch, const Order& order) {
  if (patch.if_version && *patch.if_version != order.version()) {
    return Error{
        ErrorCode::kVersionConflict,
        fmt::format("the order is at version {}, not {}", order.version(), *patch.if_version),
        "if_version"};
  }
  if (patch.if_status && *patch.if_status != order.status()) {
    return Error{ErrorCode::kVersionConflict,
                 fmt::format("the order is {}, not {}", order.status(), *patch.if_status),
                 "if_status"};
  }
  return {};
}

Result<Decision> carry_out(PatchOrder&& patch, std::optional<Order>&& stored, Timestamp now,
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
  if (patch.amount) TRY(revision.set_amount(*patch.amount));
  if (patch.items) TRY(revision.set_items(std::move(*patch.items)));
  if (patch.detail) revision.set_detail(json::merge_patch(revision.order().detail, *patch.detail));
  return std::move(revision).finish();
}

Result<Decision> carry_out(RefundOrder&& refund, std::optional<Order>&& stored, Timestamp now,
                           const Lifecycle& lifecycle) {
  if (!stored) return order_not_found(refund.id);
  for (const Refund& earlier : stored->refunds) {
    if (earlier.ref != refund.ref) continue;
    if (earlier.amount == refund.amount) return unchanged(std::move(*stored));
    return Error{
        ErrorCode::kRefConflict,
        fmt::format("the order has a refund with this ref, but of {}", earlier.amount.to_string()),
        "ref", stored->id};
  }
  const Timestamp at = TRY(next_version_time(*stored, refund.at, now, "at"));
  if (refund.amount > stored->settled()) {
    return Error{ErrorCode::kRefundExceedsAmount,
                 fmt::format("cannot refund {}: {} is settled", refund.amount.to_string(),
                             stored->settled().to_string()),
                 "amount"};
  }

  Revision revision(std::move(*stored), at, lifecycle);
  revision.add_refund(std::move(refund.ref), refund.amount);
  return std::move(revision).finish();
}

Result<Decision> carry_out(EraseOrder erase, std::optional<Order>&& stored, Timestamp /*now*/,
                           const Lifecycle& /*lifecycle*/) {
  if (!stored) return order_not_found(erase.id);
  return decide_erase(*std::move(stored));
}

Result<Decision> carry_out(RestoreOrder&& restore, std::optional<Order>&& stored, Timestamp /*now*/,
                           const Lifecycle& /*lifecycle*/) {
  return decide_restore(std::move(restore.order), std::move(stored));
}

Result<> check_funds(const Order& order, const Decimal& balance) {
  const Decimal debit = order.posted_by(order.version());
  if (debit.sign() <= 0 || debit <= balance || order.buyer == order.seller) return {};
  return Error{ErrorCode::kInsufficientFunds,
               fmt::format("the buyer has {} {}, and the order needs {}", balance.to_string(),
                           order.symbol, debit.to_string()),
               "amount"};
}

}  // namespace

bool requires_funds(const Command& command) {
  if (const auto* create = std::get_if<CreateOrder>(&command)) return create->require_funds;
  if (const auto* patch = std::get_if<PatchOrder>(&command)) return patch->require_funds;
  return false;
}

std::optional<OrderId> id_in(const Command& command) {
  if (const auto* patch = std::get_if<PatchOrder>(&command)) return patch->id;
  if (const auto* refund = std::get_if<RefundOrder>(&command)) return refund->id;
  if (const auto* erase = std::get_if<EraseOrder>(&command)) return erase->id;
  if (const auto* restore = std::get_if<RestoreOrder>(&command)) return restore->order.id;
  return std::nullopt;
}

Result<Decision> decide(Command&& command, Facts&& facts, const Lifecycle& lifecycle) {
  const bool needs_funds = requires_funds(command);
  Result<Decision> decision = std::visit(
      [&](auto& asked) -> Result<Decision> {
        TRY(validate(asked, lifecycle));
        return carry_out(std::move(asked), std::move(facts.stored), facts.now, lifecycle);
      },
      command);
  if (needs_funds && decision && decision->effect != Effect::kUnchanged) {
    TRY(check_funds(decision->order, facts.buyer_balance));
  }
  return decision;
}

Error order_not_found(OrderId id) {
  return {ErrorCode::kNotFound, fmt::format("there is no order {}", id)};
}

}  // namespace orderbase
