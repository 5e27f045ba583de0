#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <vector>

#include "http/message.h"

namespace orderbase::api {

// Upper bounds. One more bucket takes all that is slower.
inline constexpr auto kLatencySeconds = std::to_array(
    {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0});
inline constexpr std::size_t kErrorCodes = static_cast<std::size_t>(ErrorCode::kOutcomeUnknown) + 1;

// The requests that a server has answered since it started. Safe from any thread.
class Traffic {
 public:
  using Count = std::atomic<std::uint64_t>;

  struct OfRoute {
    Count successes;
    std::array<Count, kErrorCodes> errors;
    std::array<Count, kLatencySeconds.size() + 1> by_latency;  // not cumulative
    Count nanoseconds;
  };

  explicit Traffic(std::size_t routes) : routes_(routes + 1) {}

  void note(const http::Visit& visit, const http::Response& response,
            std::chrono::nanoseconds took) {
    OfRoute& route = routes_[visit.route.value_or(routes_.size() - 1)];
    ++(response.error ? route.errors.at(static_cast<std::size_t>(*response.error))
                      : route.successes);
    const double seconds = std::chrono::duration<double>(took).count();
    ++route.by_latency.at(std::ranges::lower_bound(kLatencySeconds, seconds) -
                          kLatencySeconds.begin());
    route.nanoseconds += took.count();
  }

  // In the order of the route table. The last is for requests that matched none.
  const std::vector<OfRoute>& routes() const { return routes_; }

 private:
  std::vector<OfRoute> routes_;
};

}  // namespace orderbase::api
