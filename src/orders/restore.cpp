#include "orders/restore.h"

#include <algorithm>
#include <span>
#include <tuple>

#include <fmt/core.h>

#include "orders/field_count.h"
#include "orders/fingerprint.h"
#include "orders/revision.h"

namespace orderbase {
namespace {

static_assert(kFieldsOf<Order> == 25, "compare a new field in identity_of() or same_content()");

// The fields that no update can change.
auto identity_of(const Order& order) {
  return std::tie(order.ref, order.buyer, order.seller, order.type, order.symbol, order.created_at);
}

// Whether one history is the start of the other, apart from an expiry that ends either.
bool share_a_history(const Order& one, const Order& other) {
  const std::size_t shared = std::min(one.fixed_versions(), other.fixed_versions());
  return std::ranges::equal(std::span(one.history).first(shared),
                            std::span(other.history).first(shared));
}

// Computed again, because the public JSON does not say, and the lifecycle may be another.
bool awaits_expiry(const Order& order, const Lifecycle& lifecycle) {
  if (!order.expires_at || !can_still_expire(order, lifecycle)) return false;
  // A status that this lifecycle lacks may have been final, so only the export can tell.
  if (!lifecycle.check(order.status(), "status")) return order.awaits_expiry;
  // An order that was revived after its expiry has no other unless it was given a new time.
  return order.awaits_expiry || std::ranges::none_of(order.history, [&](const Version& version) {
           return version.expired && version.at >= *order.expires_at;
         });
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
         same_items(one.items, other.items) && same_detail(one.detail, other.detail) &&
         same_legs(one.legs, other.legs) && same_tags(one.tags, other.tags) &&
         one.hold == other.hold && one.expires_at == other.expires_at;
}

// The later version may have come as public JSON, which lacks the hashes of the create.
void keep_create_hashes(const Order& stored, Order& later) {
  if (knows_fingerprint(stored) && later.erased_version == 0)
    later.fingerprint = fingerprint_of(stored);
  if (!original_terms_of(later)) later.original_terms = original_terms_of(stored);
  later.took_default_status = later.took_default_status || stored.took_default_status;
}

}  // namespace

Result<Decision> decide_restore(Order restored, std::optional<Order> stored,
                                const Lifecycle& lifecycle) {
  restored.awaits_expiry = awaits_expiry(restored, lifecycle);
  if (restored.erased_version > 0) restored.fingerprint.reset();
  if (!stored) return Decision{Effect::kCreated, std::move(restored)};
  if (stored->id != restored.id) {
    return Error{ErrorCode::kRefConflict,
                 fmt::format("order {} has this ref, buyer and seller", stored->id), "ref",
                 stored->id};
  }
  const bool is_later = restored.supersedes(*stored);
  const bool is_same_version = !is_later && !stored->supersedes(restored);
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
  if (is_later) {
    keep_create_hashes(*stored, restored);
    // They are equal in value, but sums have been made with the stored decimals.
    std::copy_n(stored->history.begin(), stored->fixed_versions(), restored.history.begin());
    return Decision{Effect::kUpdated, std::move(restored)};
  }
  const bool confirms = is_same_version && restored.confirmed_at > stored->confirmed_at;
  if (confirms) stored->confirmed_at = restored.confirmed_at;
  return Decision{Effect::kUnchanged, *std::move(stored), confirms};
}

}  // namespace orderbase
