#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "importer/plan/plan.h"
#include "orders/command.h"
#include "orders/policy.h"
#include "store/ref_search.h"

// An import writes its rows in no fixed order, so a floor would refuse some of them by chance. And
// closed books would leave it half stored. So both are checked before the first write.
namespace orderbase::importer {

struct PolicyCheckOptions {
  std::size_t threads = 2;
  std::chrono::milliseconds retry_for{0};
  std::stop_token stop;
  RefSearch* stored_refs = nullptr;  // null if the store has no orders
  // Reads the stored order that a create or a restore is about. Several threads call it at once.
  std::function<Result<std::optional<Order>>(const Command&)> find_stored;
  std::atomic<std::uint64_t>* rows_read = nullptr;  // a counter for showing progress
};

// Describes the first row that would debit an account with a floor, or post into closed books. A
// row that changes nothing in the store does neither. It reads the files once more, unless the
// policy has no floor and the books are open. An error is a failure of the store or a file.
Result<std::optional<std::string>> find_violation(const Plan& plan, const Policy& policy,
                                                  const PolicyCheckOptions& options);

}  // namespace orderbase::importer
