#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "orders/decide.h"
#include "orders/lifecycle.h"
#include "orders/order.h"

namespace orderbase {

// The next version of an order, gathered change by change. Patches, refunds and mirrored orders
// all go through it, so they share its rules. Setting what the order already has is no change.
class Revision {
 public:
  Revision(Order order, Timestamp at, const Lifecycle& lifecycle);

  const Order& order() const { return order_; }

  void set_status(std::string_view status);
  void set_detail(std::string detail);
  Result<> set_amount(const Decimal& amount);
  Result<> set_items(Items items);
  // Refunding all that is left also moves the order to `refunded`, if the lifecycle allows it.
  void add_refund(std::optional<std::string> ref, const Decimal& amount);

  // The order with its new version, or as it was if nothing changed.
  Result<Decision> finish() &&;

 private:
  void begin_change();
  void begin_change_of_content();
  Result<> check_unsettled(std::string_view field) const;

  Order order_;
  Timestamp at_;
  const Lifecycle& lifecycle_;
  std::string status_;
  bool settles_;
  bool has_moved_money_;
  bool changed_ = false;
  bool content_changed_ = false;
};

}  // namespace orderbase
