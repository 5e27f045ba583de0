#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "workloads.h"

namespace orderbase::bench {

enum class Since : std::uint8_t { kSent, kAcknowledged };

struct LagPlan {
  std::uint64_t series;  // of the orders that make the load
  std::size_t at_once;
  Since since;
  // Returns once the order with that ref and seller can be seen.
  std::function<Result<>(const std::string& name)> await_seen;
};

// Times one order after another, beside 2,000 creates a second. Its value is the longest time.
Result<Measurement> measure_lag(const Subject& subject, const LagPlan& plan);

}  // namespace orderbase::bench
