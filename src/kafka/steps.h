#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "orders/command.h"
#include "orders/lifecycle.h"

// Divides creates into steps, each one batch. Any part of a step can be sent again, after a failure
// or a crash, and gets the answers that it would have got in its turn. That needs care only where
// funds are checked: a refused debit must not be decided again after a later credit was stored.
namespace orderbase::kafka {

// The accounts that a create may change, as numbers that differ where the accounts do.
struct Accounts {
  std::uint64_t buyer = 0;
  std::uint64_t seller = 0;
  bool checks_funds = false;
  bool may_reverse = false;    // and so move money from the seller to the buyer
  bool needs_balance = false;  // surely: it is not stored unless the buyer's balance is known
};

struct Step {
  std::vector<std::size_t> indexes;  // rising
  // If it is refused, nothing was written, and its halves are planned in its place.
  bool is_atomic = false;
};

class StepPlanner {
 public:
  StepPlanner(bool is_sharded, Lifecycle lifecycle)
      : is_sharded_(is_sharded), lifecycle_(std::move(lifecycle)) {}

  Accounts accounts_of(const CreateOrder& create) const;
  // Steps for those of `all` that `chosen` names, to be finished one after the other.
  std::vector<Step> plan(std::span<const Accounts> all, std::span<const std::size_t> chosen) const;

 private:
  bool is_sharded_;
  Lifecycle lifecycle_;
};

}  // namespace orderbase::kafka
