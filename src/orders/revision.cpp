#include "orders/revision.h"

#include <algorithm>

#include <fmt/core.h>

#include "orders/erase.h"
#include "orders/fingerprint.h"
#include "orders/legs.h"
#include "orders/limits.h"
#include "orders/postings.h"
#include "orders/validate.h"

namespace orderbase {
namespace {

// Asks the lifecycle only when the stored amounts cannot tell. So a changed lifecycle moves no
// money until the order changes status.
bool is_settling(const Order& order, const Lifecycle& lifecycle) {
  if (!order.settled().is_zero()) return true;
  if (order.amount != order.refunded) return false;
  for (const Leg& leg : order.legs) {
    if (leg.settled.is_zero() && leg.amount != leg.refunded) return false;
    if (!leg.settled.is_zero() && leg.refundable) return true;
  }
  return lifecycle.settles(order.status());
}

bool has_moved_money(const Order& order) {
  const auto has_moved = [](const Leg& leg) {
    return !leg.settled.is_zero() || !leg.refunded.is_zero();
  };
  return !order.settled().is_zero() || !order.refunded.is_zero() ||
         std::ranges::any_of(order.legs, has_moved);
}

}  // namespace

Revision::Revision(Order order, Timestamp at, const Lifecycle& lifecycle)
    : order_(std::move(order)),
      at_(at),
      lifecycle_(lifecycle),
      status_(order_.status()),
      settles_(is_settling(order_, lifecycle)),
      has_moved_money_(has_moved_money(order_)) {}

void Revision::set_status(std::string_view status) {
  if (status == status_) return;
  status == kRefundedStatus ? begin_refund() : begin_change();
  status_ = status;
  settles_ = lifecycle_.settles(status);
  money_changed_ = true;
}

void Revision::set_detail(std::string detail) {
  if (same_detail(detail, order_.detail)) return;
  begin_change_of_content();
  order_.detail = std::move(detail);
  content_changed_ = true;
}

Result<> Revision::set_terms(const std::optional<Decimal>& amount,
                             const std::optional<std::vector<LegRequest>>& legs) {
  if (amount && *amount != order_.amount) {
    TRY(check_unsettled("amount"));
    if (!legs && !order_.legs.empty())
      return invalid_parameter("legs", "must be given again when the amount changes");
    begin_change_of_content();
    order_.amount = *amount;
    money_changed_ = true;
  }
  if (!legs) return {};
  std::vector<Leg> complete = complete_legs(*legs, order_);
  if (same_legs(complete, order_.legs)) return {};
  TRY(check_unsettled("legs"));
  begin_change_of_content();
  order_.legs = std::move(complete);
  money_changed_ = true;
  return {};
}

Result<> Revision::set_items(Items items) {
  if (same_items(items, order_.items)) return {};
  TRY(check_unsettled("items"));
  begin_change_of_content();
  order_.items = std::move(items);
  content_changed_ = true;
  return {};
}

void Revision::set_hold(bool hold) {
  if (hold == order_.hold) return;
  begin_change_of_content();
  order_.hold = hold;
  money_changed_ = true;
}

void Revision::set_expiry(std::optional<Timestamp> expires_at) {
  if (expires_at == order_.expires_at) return;
  begin_change_of_content();
  order_.expires_at = expires_at;
  order_.awaits_expiry = expires_at.has_value();
}

void Revision::set_tags(std::vector<std::string> tags) {
  if (same_tags(tags, order_.tags)) return;
  begin_change_of_content();
  order_.tags = std::move(tags);
}

void Revision::set_mirrored() {
  if (order_.is_mirrored) return;
  begin_change();
  order_.is_mirrored = true;
}

void Revision::add_refund(Refund refund) {
  begin_refund();
  money_changed_ = true;
  const bool is_last = !refund.amount.is_zero() && order_.refunded + refund.amount == order_.amount;
  refund.at = at_;
  record_refund(order_, std::move(refund));
  if (is_last && settles_ && lifecycle_.allows(status_, kRefundedStatus))
    set_status(kRefundedStatus);
}

Result<Decision> Revision::finish(bool overrides) && {
  if (!changed_) return Decision{Effect::kUnchanged, std::move(order_)};
  if (status_ == kRefundedStatus && order_.refunded != order_.amount)
    add_refund({.amount = order_.amount - order_.refunded});
  const bool becomes_final = status_ != order_.status() && lifecycle_.is_final(status_);
  if (order_.version() >= kMaxVersions && !becomes_final) return too_many_versions();
  if (content_changed_) TRY(check_size(order_));
  order_.stays_erased = order_.stays_erased && !has_details(order_);

  Version version{.at = at_, .status = std::move(status_), .overrides = overrides};
  if (money_changed_) {
    append_version(order_, std::move(version), settles_, lifecycle_);
  } else {
    version.settled = settles_ ? order_.amount - order_.refunded : Decimal();
    version.holds = order_.holds();
    order_.history.push_back(std::move(version));
  }
  TRY(check_money_size(order_, becomes_final ? kMaxFinalMoneyBytes : kMaxMoneyBytes));
  order_.awaits_expiry = order_.awaits_expiry && can_still_expire(order_, lifecycle_);
  return Decision{Effect::kUpdated, std::move(order_)};
}

Order Revision::expire() && {
  begin_change();
  order_.awaits_expiry = false;
  order_.history.push_back({.at = at_, .status = lifecycle_.expired(), .expired = true});
  return std::move(order_);
}

void Revision::begin_change() {
  if (changed_) return;
  changed_ = true;
  // After this change the fingerprint could no longer be computed from the order, so it is stored.
  if (order_.erased_version == 0) order_.fingerprint = fingerprint_of(order_);
}

void Revision::begin_change_of_content() {
  begin_change();
  order_.original_terms = original_terms_of(order_);
}

// What a leg has refunded is part of the terms.
void Revision::begin_refund() {
  order_.legs.empty() ? begin_change() : begin_change_of_content();
}

Result<> Revision::check_unsettled(std::string_view field) const {
  if (!has_moved_money_) return {};
  return Error{ErrorCode::kInvalidTransition,
               fmt::format("{} cannot change while anything is settled or refunded; make a refund "
                           "or another order instead",
                           field),
               std::string(field)};
}

void append_version(Order& order, Version version, bool settles, const Lifecycle& lifecycle) {
  if (settles) version.settled = order.amount - order.refunded;
  if (!order.legs.empty()) version.legs = settle_legs(order, version.status, settles);
  order.history.push_back(std::move(version));
  if (order.hold && !settles && !lifecycle.is_final(order.status()))
    order.history.back().holds = holds_for(order);
}

bool can_still_expire(const Order& order, const Lifecycle& lifecycle) {
  const auto has_settled = [&](const Version& version) {
    return !version.settled.is_zero() || !version.legs.empty() || lifecycle.settles(version.status);
  };
  return !order.is_mirrored && !lifecycle.is_final(order.status()) &&
         std::ranges::none_of(order.history, has_settled);
}

Error invalid_transition(const Order& order, std::string_view status, const Lifecycle& lifecycle) {
  std::string_view advice;
  if (order.history.back().expired) advice = "; it has expired";
  if (!lifecycle.check(order.status(), "status"))
    advice = "; add its status to the configured lifecycle again";
  return {ErrorCode::kInvalidTransition,
          fmt::format("an order cannot move from {} to {}{}", order.status(), status, advice),
          "status"};
}

Error ref_conflict(const Order& stored, std::string_view difference) {
  return {ErrorCode::kRefConflict,
          fmt::format("order {} has this ref, buyer and seller, but {}", stored.id, difference),
          "ref", stored.id};
}

Error too_many_versions() {
  return {ErrorCode::kTooManyVersions,
          fmt::format("the order has reached the limit of {} versions, and can only move to a "
                      "final status",
                      kMaxVersions)};
}

}  // namespace orderbase
