#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/decimal.h"

namespace orderbase::importer {

struct Summary {
  static constexpr std::size_t kMaxReasons = 10;

  // Data rows. Those that are neither rejected nor skipped are in stored orders.
  std::uint64_t rows = 0;
  std::uint64_t rejected = 0;
  std::uint64_t skipped = 0;

  // Orders, and the sum of their amounts for each symbol.
  std::uint64_t created = 0;
  std::uint64_t exists = 0;
  std::uint64_t updated = 0;
  std::map<std::string, Decimal> totals;

  std::vector<std::string> first_reasons;  // one for each rejected order, starting with a line
};

// Called after each batch.
using Progress = std::function<void(const Summary&)>;

}  // namespace orderbase::importer
