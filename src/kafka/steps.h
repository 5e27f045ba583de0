#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "orders/command.h"
#include "orders/lifecycle.h"
#include "orders/policy.h"

// Divides creates into steps, each of which is written as one batch. After a failure or a crash any
// part of a step can be sent again, and gets the same result as it would have in message order.
// Only checks of funds, by require_funds or a rule, make that hard: a refused debit must not be
// retried after a later credit is stored.
namespace orderbase::kafka {

// The accounts that a create may change, as hashes of their names. A collision only costs steps.
struct Accounts {
  using Parties = boost::container::small_vector<std::uint64_t, 2>;

  std::uint64_t buyer = 0;
  Parties debited;  // it always has the buyer, which keeps a buyer's creates in order
  Parties credited;
  Parties checked;  // those of the debited ones that have a floor
  // It mirrors an order whose stored legs, which the message does not show, may meet a floor.
  bool may_check_others = false;
  bool needs_balance = false;  // it is certain to fail while the buyer's balance is unknown
};

struct Step {
  std::vector<std::size_t> indexes;  // ascending
  // If an atomic step is refused, nothing was written, and each half is planned again.
  bool is_atomic = false;
};

class StepPlanner {
 public:
  StepPlanner(bool is_sharded, Lifecycle lifecycle)
      : is_sharded_(is_sharded), lifecycle_(std::move(lifecycle)) {}

  Accounts accounts_of(const CreateOrder& create, const Policy& policy) const;
  // Plans the creates at the indexes `chosen`. Each step must end before the next begins.
  std::vector<Step> plan(std::span<const Accounts> all, std::span<const std::size_t> chosen) const;

 private:
  std::uint64_t number_of(std::string_view party) const;
  void add_new(const CreateOrder& create, const Policy& policy, Accounts& accounts) const;
  void add_mirrored(const CreateOrder& create, const Policy& policy, Accounts& accounts) const;

  bool is_sharded_;
  Lifecycle lifecycle_;
};

}  // namespace orderbase::kafka
