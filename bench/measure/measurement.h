#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "measure/driver.h"

namespace orderbase::bench {

// More is better for a rate, and less for the others.
enum class Unit : std::uint8_t { kPerSecond, kSeconds, kBytes, kTimes };

// The latencies and the load behind a measurement.
struct Timing {
  Seconds p50;
  Seconds p99;
  std::size_t connections = 0;
  double generator_cores = 0;  // what the load generator itself used
};

struct Measurement {
  double value = 0;
  std::optional<Timing> timing;
  std::string note;  // printed under the table
};

// What a workload measures, and its target.
struct Metric {
  std::string_view name;
  std::string_view title;
  Unit unit;
  std::optional<double> times_better;  // a factor over the better peer
  std::optional<double> limit;         // or else a value to stay under
  std::optional<double> floor;         // or one to reach
};

// Reorders `latencies`, which must not be empty.
inline Seconds percentile(std::span<Seconds> latencies, double percent) {
  const auto rank =
      static_cast<std::ptrdiff_t>(static_cast<double>(latencies.size()) * percent / 100);
  std::nth_element(latencies.begin(), latencies.begin() + rank, latencies.end());
  return latencies[rank];
}

}  // namespace orderbase::bench
