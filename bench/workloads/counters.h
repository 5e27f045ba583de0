#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "backends/counter_backend.h"
#include "base/result.h"
#include "measure/measurement.h"

namespace orderbase::bench {

struct CounterContext {
  CounterBackend& backend;
  Seconds duration;                         // of a measured round
  std::uint64_t large_board;                // the number of its members
  std::set<std::uint64_t> loaded_boards{};  // by their size
};

struct CounterWorkload {
  Metric metric;
  Result<Measurement> (*measure)(CounterContext& context);
};

std::span<const CounterWorkload> counter_workloads();

}  // namespace orderbase::bench
