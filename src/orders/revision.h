#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "orders/decide.h"
#include "orders/lifecycle.h"
#include "orders/order.h"

namespace orderbase {

// The next version of an order, gathered change by change. Patches, refunds, mirrored orders and
// expiries all go through it, so they share its rules. Setting what the order already has is no
// change.
class Revision {
 public:
  Revision(Order order, Timestamp at, const Lifecycle& lifecycle);

  const Order& order() const { return order_; }

  void set_status(std::string_view status);
  void set_detail(std::string detail);
  // Takes the amount and the legs together, because a new amount must restate the legs.
  Result<> set_terms(const std::optional<Decimal>& amount,
                     const std::optional<std::vector<LegRequest>>& legs);
  Result<> set_items(Items items);
  void set_hold(bool hold);
  void set_expiry(std::optional<Timestamp> expires_at);
  void set_tags(std::vector<std::string> tags);
  void set_mirrored();
  // Dates the refund. One of all that is left also moves the order to `refunded`, if the lifecycle
  // allows it.
  void add_refund(Refund refund);

  // The order with its new version, or as it was if nothing changed.
  Result<Decision> finish(bool overrides) &&;
  // The order with its expiry as a new version, which no limit stops.
  Order expire() &&;

 private:
  void begin_change();
  void begin_change_of_content();
  void begin_refund();
  Result<> check_unsettled(std::string_view field) const;

  Order order_;
  Timestamp at_;
  const Lifecycle& lifecycle_;
  std::string status_;
  bool settles_;
  bool has_moved_money_;
  bool changed_ = false;
  bool content_changed_ = false;  // the items or the detail
  bool money_changed_ = false;    // anything that postings and holds follow from
};

// Adds a version with what the order then settles, posts and holds.
void append_version(Order& order, Version version, bool settles, const Lifecycle& lifecycle);

// Whether the order would expire if it had an `expires_at` in the past.
bool can_still_expire(const Order& order, const Lifecycle& lifecycle);

Error invalid_transition(const Order& order, std::string_view status, const Lifecycle& lifecycle);
Error ref_conflict(const Order& stored, std::string_view difference);
Error too_many_versions();

}  // namespace orderbase
