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
struct Rehearsal {
  static constexpr std::size_t kOrders = 3;
  static constexpr std::size_t kReasons = 10;

  Tally tally;
  Tally::Sums balances;  // of the party that was asked for
  std::vector<Command> first_orders;
  std::vector<std::string> first_reasons;  // each starts with a file's name
};

// Makes and checks every order, and writes nothing.
Result<Rehearsal> rehearse(const Plan& plan, std::size_t threads, std::string_view party = {});

}  // namespace orderbase::importer
