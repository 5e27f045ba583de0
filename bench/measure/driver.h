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
#include "measure/connection.h"

// The measure folder generates load, times it and formats the results. It shares the processors
// with the server, so the calling thread drives all connections, and only sends, receives and reads
// the clock. Nothing here is stored.
namespace orderbase::bench {

using Seconds = std::chrono::duration<double>;
using Connections = std::vector<std::unique_ptr<Connection>>;

struct RoundPlan {
  std::size_t max_requests = std::numeric_limits<std::size_t>::max();
  Seconds duration = std::chrono::hours(1);  // no request is sent after it
  std::size_t sample_stride = 0;             // keeps every nth answer; 0 keeps none
  bool abandon = false;  // leaves requests in flight, and the connections unusable
  // If set, requests are sent at this rate while a connection is free, and those that are refused
  // as overloaded are sent again.
  std::optional<double> arrivals_per_second;
};

struct Round {
  std::size_t sent = 0;  // the first this many requests were sent
  Seconds elapsed{};
  Seconds processor_time{};               // of the load generator
  std::vector<Seconds> latencies;         // one for each reply
  std::vector<Seconds> refusals;          // the latency of each refusal
  std::map<std::size_t, Answer> samples;  // by the request's position

  double rate() const { return static_cast<double>(latencies.size()) / elapsed.count(); }
};

// Unless the plan has a rate, keeps a request in flight on each connection until the requests or
// the time run out.
Result<Round> drive(std::span<const std::unique_ptr<Connection>> connections,
                    const std::deque<Request>& requests, const RoundPlan& plan);

// Sends one request, and waits for its answer.
Result<Answer> answer_to(const std::unique_ptr<Connection>& connection, Request request);

}  // namespace orderbase::bench
