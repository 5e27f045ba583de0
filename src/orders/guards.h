#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/result.h"
#include "orders/decide.h"
#include "orders/order.h"
#include "orders/policy.h"

// The part of decide() that holds a write against the policy and `require_funds`.
namespace orderbase {

// What the checks need of the stored order, which is moved into its next version. A new order has
// the defaults.
struct PriorTerms {
  std::optional<Decimal> amount;
  std::vector<Leg> legs;
  std::size_t refunds = 0;
};

// Refuses an amount of the last version that is finer than a rule allows. A reversal passes, or an
// order from before the rule could never be cancelled.
Result<> check_decimals(const Order& order, const PriorTerms& prior, const Policy& policy);

// Refuses a version from `first_version` on that posts into closed books. `param` is the request's
// field that gave its time.
Result<> check_books(const Order& order, std::uint32_t first_version, const Policy& policy,
                     std::string_view param);

struct GuardOptions {
  bool requires_funds = false;
  bool follows_expiry = false;  // the same decision stores the expiry before the last version
};

// The guards of the last version, by party and symbol.
std::vector<Guard> guards_of(const Order& order, const Policy& policy, GuardOptions options);

}  // namespace orderbase
