#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/result.h"
#include "contender.h"
#include "driver.h"
#include "referee.h"

namespace orderbase::bench {

// More is better for a rate, and less for the others.
enum class Unit : std::uint8_t { kPerSecond, kSeconds, kBytes };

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
};

// A loaded contender, ready to be measured.
struct Subject {
  Contender& contender;
  Referee& referee;
  Seconds duration;  // of a measured round
  Seconds load_time;
  std::filesystem::path scratch;
};

struct Workload {
  std::string_view name;
  std::string_view title;
  Result<Measurement> (*measure)(const Subject& subject);
  Unit unit;
  std::optional<double> times_better;  // the target, against the better peer
  std::optional<double> limit;         // or else a value to stay under
  bool for_peers = true;
  bool only_if_named = false;
};

// In the order that they must run in: those that read the stored orders come before any write.
std::span<const Workload> all_workloads();

Seconds percentile(std::span<Seconds> latencies, std::size_t percent);

// One of a series of reads, given the ids of the stored orders.
Query mixed_read(std::span<const OrderId> ids, std::uint64_t position);

}  // namespace orderbase::bench
