#pragma once

#include <optional>

#include "base/result.h"
#include "orders/command.h"
#include "orders/lifecycle.h"
#include "orders/order.h"

namespace orderbase {

// What a store reads, inside its commit, before a command is decided.
struct Facts {
  // The order with the command's id or, for a create, with its ref, buyer and seller. For a
  // restore, the first of the two that exists.
  std::optional<Order> stored;
  // The buyer's balance in the order's symbol. Needed only when requires_funds(command).
  Decimal buyer_balance;
  Timestamp now = 0;
};

struct Decision {
  Effect effect;
  // Unless it is unchanged or restored, it has one new version, and a created one has no id yet.
  Order order;
  bool confirms = false;  // unchanged, but to be stored for its new confirmed_at
};

bool requires_funds(const Command& command);
// Nothing for a create.
std::optional<OrderId> id_in(const Command& command);

// Every rule about writing orders, for every store. It does no I/O.
Result<Decision> decide(Command&& command, Facts&& facts, const Lifecycle& lifecycle);

// The refusal of an id that no order has.
Error order_not_found(OrderId id);

}  // namespace orderbase
