#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/jobs/job.h"
#include "importer/plan/plan.h"
#include "orders/command.h"

namespace orderbase::importer {

// What an import would do in an empty store.
struct DryRunResult {
  static constexpr std::size_t kOrders = 3;
  static constexpr std::size_t kReasons = 10;

  ImportCounts counts;
  ImportCounts::Sums balances;  // of dry_run()'s `party`
  std::vector<Command> first_orders;
  std::vector<std::string> first_reasons;  // each starts with a file's name
};

// Builds and validates every order, and writes nothing.
Result<DryRunResult> dry_run(const Plan& plan, std::size_t threads, std::string_view party = {});

}  // namespace orderbase::importer
