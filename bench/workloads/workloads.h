#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "backends/backend.h"
#include "base/result.h"
#include "measure/measurement.h"
#include "measure/traffic.h"
#include "workloads/checker.h"

// The workloads folder defines what is measured, and checks the answers. The main thread runs one
// workload at a time; a few start a thread of their own for background requests.
namespace orderbase::bench {

// What a workload runs on: a loaded backend and its checker.
struct WorkloadContext {
  Backend& backend;
  Checker& checker;
  Seconds duration;  // of a measured round
  Seconds load_time;
  std::filesystem::path scratch;
};

struct Workload {
  Metric metric;
  Result<Measurement> (*measure)(const WorkloadContext& context);
  bool for_peers = true;
  bool only_if_named = false;
  bool with_backoffice = false;
  bool with_cache = false;
};

// Returns the workloads in the order in which they must run: all reads come before any write.
std::span<const Workload> all_workloads();
// The same for Orderbase on MariaDB and on MongoDB. The first of each is the import.
std::span<const Workload> mysql_workloads();
std::span<const Workload> mongodb_workloads();

// These send queries to a backend, and have the checker check samples of the answers.

// The numbers of connections to try.
inline constexpr auto kConnectionCounts =
    std::to_array<std::size_t>({1, 2, 4, 8, 16, 32, 64, 128, 256, 512});
inline constexpr auto kBatchConnectionCounts = std::to_array<std::size_t>({1, 2, 4, 8, 16});
inline constexpr std::size_t kDefaultSamples = 10;

// Returns the query at a position. A position always gives the same query.
using QuerySequence = std::function<Query(std::uint64_t position)>;

QuerySequence batches_of(const Orders& orders);
// Checks the totals and balances of the parties of a series' first orders.
Result<> check_accounts(const WorkloadContext& context, const Orders& written);

Traffic traffic_of(const WorkloadContext& context, const QuerySequence& series);
Result<Measurement> best_rate(const WorkloadContext& context, const QuerySequence& series,
                              std::span<const std::size_t> connection_counts, std::size_t samples);

enum class Since : std::uint8_t { kSent, kAcknowledged };

struct LagPlan {
  std::uint64_t series;  // the series of orders for the background load
  std::size_t at_once;
  Since since;
  // Returns once the order with that ref and seller can be seen.
  std::function<Result<>(const std::string& name)> await_seen;
};

// Measures how long probe orders take to become visible, beside 2,000 creates a second. The value
// is the longest time.
Result<Measurement> measure_lag(const WorkloadContext& context, const LagPlan& plan);

}  // namespace orderbase::bench
