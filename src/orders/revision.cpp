#include "orders/revision.h"

#include <fmt/core.h>

#include "orders/erase.h"
#include "orders/fingerprint.h"
#include "orders/limits.h"
#include "orders/validate.h"

namespace orderbase {
namespace {

// Asks the lifecycle only when the stored amounts cannot tell. So a changed lifecycle moves no
// money until the order changes status.
bool is_settling(const Order& order, const Lifecycle& lifecycle) {
  if (!order.settled().is_zero()) return true;
  return order.amount == order.refunded && lifecycle.settles(order.status());
}

}  // namespace

Revision::Revision(Order order, Timestamp at, const Lifecycle& lifecycle)
    : order_(std::move(order)),
      at_(at),
      lifecycle_(lifecycle),
      status_(order_.status()),
      settles_(is_settling(order_, lifecycle)),
      has_moved_money_(!order_.settled().is_zero() || !order_.refunded.is_zero()) {}

void Revision::set_status(std::string_view status) {
  if (status == status_) return;
  begin_change();
  status_ = status;
  settles_ = lifecycle_.settles(status);
}

void Revision::set_detail(std::string detail) {
  if (same_detail(detail, order_.detail)) return;
  begin_change_of_content();
  order_.detail = std::move(detail);
  content_changed_ = true;
}

Result<> Revision::set_amount(const Decimal& amount) {
  if (amount == order_.amount) return {};
  TRY(check_unsettled("amount"));
  begin_change_of_content();
  order_.amount = amount;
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

void Revision::add_refund(std::optional<std::string> ref, const Decimal& amount) {
  begin_change();
  order_.refunds.push_back({std::move(ref), amount, at_});
  order_.refunded += amount;
  if (order_.refunded == order_.amount && settles_ && lifecycle_.allows(status_, kRefundedStatus)) {
    set_status(kRefundedStatus);
  }
}

Result<Decision> Revision::finish() && {
  if (!changed_) return Decision{Effect::kUnchanged, std::move(order_)};
  if (status_ == kRefundedStatus && order_.refunded != order_.amount) {
    add_refund(std::nullopt, order_.amount - order_.refunded);
  }
  const bool becomes_final = status_ != order_.status() && lifecycle_.is_final(status_);
  if (order_.version() >= kMaxVersions && !becomes_final) {
    return Error{ErrorCode::kTooManyVersions,
                 fmt::format("the order has reached the limit of {} versions, and can only move to "
                             "a final status",
                             kMaxVersions)};
  }
  if (content_changed_) TRY(check_size(order_));
  order_.stays_erased = order_.stays_erased && !has_details(order_);
  const Decimal settled = settles_ ? order_.amount - order_.refunded : Decimal();
  order_.history.push_back({at_, std::move(status_), settled});
  return Decision{Effect::kUpdated, std::move(order_)};
}

void Revision::begin_change() {
  // After this change the fingerprint could no longer be computed from the order, so it is stored.
  if (order_.erased_version == 0) order_.fingerprint = fingerprint_of(order_);
  changed_ = true;
}

void Revision::begin_change_of_content() {
  begin_change();
  order_.original_terms = original_terms_of(order_);
}

Result<> Revision::check_unsettled(std::string_view field) const {
  if (!has_moved_money_) return {};
  return Error{ErrorCode::kInvalidTransition,
               fmt::format("{} cannot change while anything is settled or refunded; make a refund "
                           "or another order instead",
                           field),
               std::string(field)};
}

}  // namespace orderbase
