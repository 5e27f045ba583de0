#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/result.h"
#include "connection.h"

// The load generator. It shares the processors with the server, so one thread drives all the
// connections and does nothing but send, receive and read the clock.
namespace orderbase::bench {

using Seconds = std::chrono::duration<double>;
using Connections = std::vector<std::unique_ptr<Connection>>;

struct RoundPlan {
  std::size_t most_requests = std::numeric_limits<std::size_t>::max();
  Seconds duration = std::chrono::hours(1);  // no request is sent after it
  std::size_t sample_stride = 0;             // every so many answers are kept; 0 keeps none
  bool abandon = false;  // return with requests in flight, which spoils the connections
  // If given, requests go out at this rate as far as connections are free, and one that is refused
  // as overload is sent again in its turn.
  std::optional<double> arrivals_a_second;
};

struct Round {
  std::size_t sent = 0;  // requests go out in order, so these are the first
  Seconds elapsed{};
  Seconds processor_time{};               // of the load generator
  std::vector<Seconds> latencies;         // one for each reply
  std::vector<Seconds> refusals;          // how long each took
  std::map<std::size_t, Answer> samples;  // by the request's position

  double rate() const { return static_cast<double>(latencies.size()) / elapsed.count(); }
};

// Unless the plan has a rate, keeps a request in flight on each connection until the requests or
// the time run out.
Result<Round> drive(std::span<const std::unique_ptr<Connection>> connections,
                    const std::deque<Request>& requests, const RoundPlan& plan);

}  // namespace orderbase::bench
