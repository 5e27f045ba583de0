#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "orders/command.h"
#include "orders/lifecycle.h"
#include "orders/order.h"
#include "orders/policy.h"

namespace orderbase {

// What a store reads, inside its commit, before a command is decided.
struct Facts {
  // The order with the command's id or, for a create, with its ref, buyer and seller. For a
  // restore, the first of the two that exists.
  std::optional<Order> stored;
  Timestamp now = 0;
  const Policy* policy = nullptr;  // null means no rules, and open books
};

// An account with a floor, whose `available` a write would lower.
struct Guard {
  std::string party;
  std::string symbol;
  Decimal debit;  // positive: by how much
  Decimal floor;
  std::string rule;  // that gives the floor, or empty if require_funds does
  Decimal released;  // by an expiry that is stored with the write
};

struct Decision {
  Effect effect;
  // A created order has no id yet. An updated one usually has one new version, but a due expiry
  // comes before it, and a restore can add several or replace an expiry.
  Order order;
  // The order changed apart from the command: it expired first, or has a later confirmed_at.
  bool changed_anyway = false;
  // The decision stands only if check_guard() passes each of these.
  std::vector<Guard> guards;

  bool must_be_stored() const { return effect != Effect::kUnchanged || changed_anyway; }
};

bool requires_funds(const Command& command);
// Whether it asks to pass the rules' floors, which only an admin may.
bool overrides_floors(const Command& command);
// The id of the order that the command is about. A create has none.
std::optional<OrderId> id_in(const Command& command);
// Only a create or a restore can have one.
std::optional<RefKeyView> ref_in(const Command& command);

// Every rule about writing orders, for every store. It does no I/O.
Result<Decision> decide(Command&& command, Facts&& facts, const Lifecycle& lifecycle);

// `available` is the account's balance less its holds, before the write.
Result<> check_guard(const Guard& guard, const Decimal& available);

// The refusal of an id that no order has.
Error order_not_found(OrderId id);

}  // namespace orderbase
