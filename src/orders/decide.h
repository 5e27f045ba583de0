#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "orders/command.h"
#include "orders/lifecycle.h"
#include "orders/order.h"

namespace orderbase {

// The balances of an order's two parties in its symbol, or why the store cannot guard one. Such a
// refusal counts only if the command debits that party.
struct Funds {
  Result<Decimal> buyer;
  Result<Decimal> seller;
};

// What a store reads, inside its commit, before a command is decided.
struct Facts {
  // The order with the command's id or, for a create, with its ref, buyer and seller. For a
  // restore, the first of the two that exists.
  std::optional<Order> stored;
  std::optional<Funds> funds;  // needed where guarded_accounts() names any
  Timestamp now = 0;
};

// The accounts whose balances a command needs. They point into it, or into the stored order.
struct GuardedAccounts {
  const std::string* buyer;
  const std::string* seller;  // null if the command cannot debit it
  const std::string* symbol;
};

// What identifies an order apart from its id. It points into a command.
struct FullRef {
  std::string_view ref;
  std::string_view buyer;
  std::string_view seller;
};

struct Decision {
  Effect effect;
  // Has one new version, unless it is unchanged or restored. A created order has no id yet.
  Order order;
  bool confirms = false;  // unchanged, but with a later confirmed_at

  bool must_be_stored() const { return effect != Effect::kUnchanged || confirms; }
};

bool requires_funds(const Command& command);
// Nothing unless the command requires funds.
std::optional<GuardedAccounts> guarded_accounts(const Command& command,
                                                const std::optional<Order>& stored);
// The id of the order that the command is about. A create has none.
std::optional<OrderId> id_in(const Command& command);
// Only a create or a restore can have one.
std::optional<FullRef> ref_in(const Command& command);

// Every rule about writing orders, for every store. It does no I/O.
Result<Decision> decide(Command&& command, Facts&& facts, const Lifecycle& lifecycle);

// The refusal of an id that no order has.
Error order_not_found(OrderId id);

}  // namespace orderbase
