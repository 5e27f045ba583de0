#pragma once

#include <optional>
#include <string>

#include "store/harness/driver.h"
#include "store/harness/prng.h"
#include "store/model/model.h"

namespace orderbase {

// Compares a store's answers with those expected for `orders`, and fails the test if they differ.
class Audit {
 public:
  Audit(Driver& driver, const Orders& orders, std::uint64_t seed)
      : driver_(driver), orders_(orders), prng_(seed) {}

  // Runs one random query of each kind.
  void sample();
  // Checks every order, every tag's list, and every party's list, ledger and balances. The
  // balances must sum to zero.
  void everything();

 private:
  void compare(const ListQuery& query);
  void compare(const LedgerQuery& query);
  void compare(const AccountQuery& query);
  void compare_counts(const OrderFilter& filter, CountBy by);
  void compare_balances(const std::string& party, std::optional<Timestamp> before);

  // Queries are built around stored orders, so that most of them find something.
  const Order& any_order() { return prng_.among(orders_).second; }
  std::string any_party();
  std::optional<Timestamp> any_time(int percent);
  Direction any_direction();
  OrderFilter any_filter();
  ListQuery any_list();
  LedgerQuery any_ledger();
  AccountQuery any_accounts();

  Driver& driver_;
  const Orders& orders_;
  Prng prng_;
};

// Keeps the latest state of each order, as a reader of the feed does.
void absorb(Orders& copy, const std::vector<Order>& changes);

Lines describe(const Orders& orders);

}  // namespace orderbase
