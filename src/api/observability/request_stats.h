#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <vector>

#include "http/message.h"

// This folder counts and logs the requests that a server answers; handlers/metrics.cpp serves the
// counts. The I/O threads call it for every reply. The counts are in memory and restart from zero.
namespace orderbase::api {

// The upper bounds of the latency buckets. One more bucket counts all slower requests.
inline constexpr auto kLatencySeconds = std::to_array(
    {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0});
inline constexpr std::size_t kErrorCodes = static_cast<std::size_t>(ErrorCode::kOutcomeUnknown) + 1;

// Counts the requests that a server has answered since it started. Safe from any thread.
class RequestStats {
 public:
  using Count = std::atomic<std::uint64_t>;

  struct RouteStats {
    Count successes;
    std::array<Count, kErrorCodes> errors;
    std::array<Count, kLatencySeconds.size() + 1> by_latency;  // not cumulative
    Count nanoseconds;
  };

  explicit RequestStats(std::size_t routes) : routes_(routes + 1) {}

  void note(const http::RequestInfo& info, const http::Response& response,
            std::chrono::nanoseconds took) {
    RouteStats& route = routes_[info.route.value_or(routes_.size() - 1)];
    ++(response.error ? route.errors.at(static_cast<std::size_t>(*response.error))
                      : route.successes);
    const double seconds = std::chrono::duration<double>(took).count();
    ++route.by_latency.at(std::ranges::lower_bound(kLatencySeconds, seconds) -
                          kLatencySeconds.begin());
    route.nanoseconds += took.count();
  }

  // One entry for each row of the route table, and a last one for requests that matched no route.
  const std::vector<RouteStats>& routes() const { return routes_; }

 private:
  std::vector<RouteStats> routes_;
};

}  // namespace orderbase::api
