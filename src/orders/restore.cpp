#include "orders/restore.h"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "orders/field_count.h"
#include "orders/fingerprint.h"

namespace orderbase {
namespace {

static_assert(kFieldsOf<Order> == 19, "compare a new field in identity_of() or same_content()");

// The fields that no update can change.
auto identity_of(const Order& order) {
  return std::tie(order.ref, order.buyer, order.seller, order.type, order.symbol, order.created_at);
}

// Whether one history is the start of the other.
bool share_a_history(const Order& one, const Order& other) {
  const auto same = [](const Version& left, const Version& right) {
    return left.at == right.at && left.status == right.status && left.settled == right.settled;
  };
  const auto [in_one, in_other] = std::ranges::mismatch(one.history, other.history, same);
  return in_one == one.history.end() || in_other == other.history.end();
}

// The fingerprint is unknown if the order was erased, or was restored from the public JSON of a
// version after the first.
bool knows_fingerprint(const Order& order) {
  return order.erased_version == 0 && (order.fingerprint || order.version() == 1);
}

bool is_another_order(const Order& one, const Order& other) {
  return identity_of(one) != identity_of(other) ||
         (knows_fingerprint(one) && knows_fingerprint(other) && !same_create(one, other));
}

bool same_content(const Order& one, const Order& other) {
  return one.amount == other.amount && one.refunded == other.refunded &&
         same_items(one.items, other.items) && same_detail(one.detail, other.detail);
}

// The later version may have come as public JSON, which lacks the hashes of the create.
void keep_create_hashes(const Order& stored, Order& later) {
  if (knows_fingerprint(stored) && later.erased_version == 0)
    later.fingerprint = fingerprint_of(stored);
  if (!original_terms_of(later)) later.original_terms = original_terms_of(stored);
  later.took_default_status = later.took_default_status || stored.took_default_status;
}

}  // namespace

Result<Decision> decide_restore(Order restored, std::optional<Order> stored) {
  if (restored.erased_version > 0) restored.fingerprint.reset();
  if (!stored) return Decision{Effect::kCreated, std::move(restored)};
  if (stored->id != restored.id) {
    return Error{ErrorCode::kRefConflict,
                 fmt::format("order {} has this ref, buyer and seller", stored->id), "ref",
                 stored->id};
  }
  const bool is_same_version = restored.version() == stored->version();
  if (is_another_order(*stored, restored)) {
    return Error{ErrorCode::kRefConflict, fmt::format("id {} is another order's", stored->id), "id",
                 stored->id};
  }
  if (!share_a_history(*stored, restored) ||
      (is_same_version && !same_content(*stored, restored))) {
    return Error{ErrorCode::kVersionConflict,
                 fmt::format("order {} has been changed here in another way", stored->id),
                 "history"};
  }
  if (restored.version() > stored->version()) {
    keep_create_hashes(*stored, restored);
    return Decision{Effect::kUpdated, std::move(restored)};
  }
  const bool confirms = is_same_version && restored.confirmed_at > stored->confirmed_at;
  if (confirms) stored->confirmed_at = restored.confirmed_at;
  return Decision{Effect::kUnchanged, *std::move(stored), confirms};
}

}  // namespace orderbase
