#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "orders/policy.h"
#include "store/queries.h"

namespace orderbase {

// The model's rules and closed books. It looks at every rule for every answer.
struct ModelPolicy {
  Result<> change(const PolicyChange& asked, Timestamp now);

  std::optional<Decimal> floor_of(const AccountKey& account) const;
  // Checks an amount that moves between the accounts of `movement`.
  Result<> check_decimals(const Leg& movement, const Decimal& amount) const;

  std::map<std::string, Rule> rules;
  std::optional<Timestamp> closed_before;
};

}  // namespace orderbase
