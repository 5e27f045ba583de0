#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "driver.h"

namespace orderbase::bench {

// More is better for a rate, and less for the others.
enum class Unit : std::uint8_t { kPerSecond, kSeconds, kBytes, kTimes };

// How the requests behind a figure went.
struct Timing {
  Seconds p50;
  Seconds p99;
  std::size_t connections = 0;
  double generator_cores = 0;  // what the load generator itself used
};

struct Measurement {
  double value = 0;
  std::optional<Timing> timing;
  std::string note;  // for under the table
};

// What a workload measures, and what it should come to.
struct Goal {
  std::string_view name;
  std::string_view title;
  Unit unit;
  std::optional<double> times_better;  // the target, against the better peer
  std::optional<double> limit;         // or else a value to stay under
  std::optional<double> floor;         // or one to reach
};

Seconds percentile(std::span<Seconds> latencies, double percent);

}  // namespace orderbase::bench
