#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "base/decimal.h"
#include "base/result.h"
#include "data/query.h"
#include "orders/command.h"

namespace orderbase::bench {

// Computes every account's balance and holds, without the server's code. Each order is added once,
// in the state in which it ends.
class AccountModel {
 public:
  void add_paid(const CreateOrder& order);
  void add_held(const CreateOrder& order);
  // The hold was released unpaid, which leaves its accounts in the list.
  void add_released(const CreateOrder& order);

  std::size_t size() const { return accounts_.size(); }
  Decimal balance(const BalanceOf& account) const;

  // Each row is a party, a symbol, the balance, what is held and what is available. The rows must
  // be exactly the model's accounts, in order, and each symbol must sum to zero.
  Result<> check(const Answer& rows) const;

 private:
  using Key = std::pair<std::string, std::string>;  // a party and a symbol

  struct Sums {
    Decimal balance;
    Decimal held;
  };

  // Returns what paying the order adds to each account.
  static std::map<Key, Decimal> net_changes(const CreateOrder& order);

  std::map<Key, Sums> accounts_;
};

}  // namespace orderbase::bench
