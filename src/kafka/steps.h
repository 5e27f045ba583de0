#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "orders/command.h"
#include "orders/lifecycle.h"

// Divides creates into steps, each of which is written as one batch. After a failure or a crash any
// part of a step can be sent again, and gets the same result as it would have in message order.
// Only checks of funds make that hard: a refused debit must not be retried after a later credit is
// stored.
namespace orderbase::kafka {

// The accounts that a create may change, as hashes of their names. A collision only costs steps.
struct Accounts {
  std::uint64_t buyer = 0;
  std::uint64_t seller = 0;
  bool checks_funds = false;
  bool may_reverse = false;    // it may move money from the seller to the buyer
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

  Accounts accounts_of(const CreateOrder& create) const;
  // Plans the creates at the indexes `chosen`. Each step must end before the next begins.
  std::vector<Step> plan(std::span<const Accounts> all, std::span<const std::size_t> chosen) const;

 private:
  bool is_sharded_;
  Lifecycle lifecycle_;
};

}  // namespace orderbase::kafka
