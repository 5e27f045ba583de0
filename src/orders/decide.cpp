#include "orders/decide.h"

#include <algorithm>
#include <memory>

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

bool is_open(std::string_view status, const Lifecycle& lifecycle) {
  return !lifecycle.settles(status) && !lifecycle.is_final(status);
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
      .took_default_status = !create.status && !is_open(lifecycle.initial(), lifecycle),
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

// The lifecycle's initial status may have changed since the order was created. Any open first
// status is taken as a possible default, so that a usual order needs no stored flag.
bool may_have_taken_default_status(const Order& order, const Lifecycle& lifecycle) {
  const Version& first = order.history.front();
  return order.took_default_status || (first.settled.is_zero() && is_open(first.status, lifecycle));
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

Result<Decision> mirror(CreateOrder create, Order stored, const Lifecycle& lifecycle) {
  const Timestamp at = create.updated_at.value();
  const Timestamp known = std::max(stored.updated_at(), stored.confirmed_at.value_or(0));
  if (at < known) return unchanged(std::move(stored));
  std::string status(mirrored_status(create, stored, lifecycle));
  if (at == known) {
    // The further status and the higher refunded both stand, whichever copy arrives first.
    const bool refunds_more = has_refunded_more(create, stored);
    if (!refunds_more && !is_further_on(status, stored.status(), lifecycle))
      return unchanged(std::move(stored));
    if (is_further_on(stored.status(), status, lifecycle)) status = stored.status();
    if (!refunds_more) create.refunded.reset();
  }
  TRY(check_same_order(create, stored));
  // leads(), not allows(): the other system may never send the statuses in between.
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

Result<Decision> decide_command(CreateOrder&& create, std::optional<Order>&& stored, Timestamp now,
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
  if (patch.amount) TRY(revision.set_amount(*patch.amount));
  if (patch.items) TRY(revision.set_items(std::move(*patch.items)));
  if (patch.detail) revision.set_detail(json::merge_patch(revision.order().detail, *patch.detail));
  return std::move(revision).finish();
}

Result<Decision> decide_command(RefundOrder&& refund, std::optional<Order>&& stored, Timestamp now,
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
  TRY(check_version(refund.if_version, *stored));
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

Result<Decision> decide_command(EraseOrder erase, std::optional<Order>&& stored, Timestamp /*now*/,
                                const Lifecycle& /*lifecycle*/) {
  if (!stored) return order_not_found(erase.id);
  return decide_erase(*std::move(stored));
}

Result<Decision> decide_command(RestoreOrder&& restore, std::optional<Order>&& stored,
                                Timestamp /*now*/, const Lifecycle& /*lifecycle*/) {
  return decide_restore(std::move(restore.order), std::move(stored));
}

Result<> check_funds(const Order& order, const Funds& funds) {
  const Decimal posted = order.posted_by(order.version());
  if (posted.is_zero() || order.buyer == order.seller) return {};
  const bool debits_buyer = posted.sign() > 0;
  const Decimal debit = debits_buyer ? posted : -posted;
  const Decimal available = TRY(debits_buyer ? funds.buyer : funds.seller);
  if (debit <= available) return {};
  return Error{.code = ErrorCode::kInsufficientFunds,
               .message = fmt::format("the {} has {} {}, and this needs {}",
                                      debits_buyer ? "buyer" : "seller", available.to_string(),
                                      order.symbol, debit.to_string()),
               .param = "amount",
               .details = std::make_shared<const ErrorDetails>(
                   ErrorDetails{.party = debits_buyer ? order.buyer : order.seller,
                                .symbol = order.symbol,
                                .available = available.to_string()})};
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

std::optional<GuardedAccounts> guarded_accounts(const Command& command,
                                                const std::optional<Order>& stored) {
  if (!requires_funds(command)) return std::nullopt;
  if (stored) return GuardedAccounts{&stored->buyer, &stored->seller, &stored->symbol};
  const auto* create = std::get_if<CreateOrder>(&command);
  if (create == nullptr) return std::nullopt;
  return GuardedAccounts{&create->buyer, create->amount.sign() < 0 ? &create->seller : nullptr,
                         &create->symbol};
}

std::optional<OrderId> id_in(const Command& command) {
  if (const auto* patch = std::get_if<PatchOrder>(&command)) return patch->id;
  if (const auto* refund = std::get_if<RefundOrder>(&command)) return refund->id;
  if (const auto* erase = std::get_if<EraseOrder>(&command)) return erase->id;
  if (const auto* restore = std::get_if<RestoreOrder>(&command)) return restore->order.id;
  return std::nullopt;
}

std::optional<FullRef> ref_in(const Command& command) {
  const auto ref_of = [](const auto& order) -> std::optional<FullRef> {
    if (!order.ref) return std::nullopt;
    return FullRef{*order.ref, order.buyer, order.seller};
  };
  if (const auto* create = std::get_if<CreateOrder>(&command)) return ref_of(*create);
  if (const auto* restore = std::get_if<RestoreOrder>(&command)) return ref_of(restore->order);
  return std::nullopt;
}

Result<Decision> decide(Command&& command, Facts&& facts, const Lifecycle& lifecycle) {
  const bool needs_funds = requires_funds(command);
  // Taken first, because the stored order is moved into its next version.
  const std::uint32_t version = facts.stored ? facts.stored->version() : 0;
  const std::string status = facts.stored ? facts.stored->status() : std::string();
  Result<Decision> decision = std::visit(
      [&](auto& asked) -> Result<Decision> {
        TRY(validate(asked, lifecycle));
        return decide_command(std::move(asked), std::move(facts.stored), facts.now, lifecycle);
      },
      command);
  if (!decision && reports_order_state(decision.error())) {
    decision.error().details =
        std::make_shared<const ErrorDetails>(ErrorDetails{.status = status, .version = version});
  }
  if (needs_funds && decision && decision->effect != Effect::kUnchanged)
    TRY(check_funds(decision->order, facts.funds.value()));
  return decision;
}

Error order_not_found(OrderId id) {
  return {ErrorCode::kNotFound, fmt::format("there is no order {}", id)};
}

}  // namespace orderbase
