#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <utility>

#include "base/result.h"
#include "measure/driver.h"
#include "measure/measurement.h"

namespace orderbase::bench {

// Sends an endless sequence of queries to a backend, in rounds. Each round's requests are prepared
// before its clock starts.
class Traffic {
 public:
  // A position must always give the same query. The last three functions are optional.
  struct Source {
    std::function<Result<std::unique_ptr<Connection>>()> connect;
    std::function<Request(std::uint64_t position)> prepare;
    std::function<void(std::uint64_t position)> record_sent;
    std::function<Result<>(std::uint64_t position, const Answer& answer)> check;
    std::function<Result<>()> settle;  // ends each round, and counts in its time
  };

  explicit Traffic(Source source) : source_(std::move(source)) {}

  // Warms up, tries each number of connections for a tenth of a round, and keeps the best.
  Result<> tune(std::span<const std::size_t> connection_counts, Seconds round);
  // Sends one round, and checks about `samples` of its answers. It needs tune() first.
  Result<Round> checked_round(Seconds duration, std::size_t samples);
  // Replaces the connections, which a server may have closed while they were idle.
  Result<> reconnect();
  // Returns the requests a second of a round that was sent here, and reorders its latencies.
  Measurement measurement_of(Round& round) const;
  // Tunes, and then measures a checked round.
  Result<Measurement> best_rate(std::span<const std::size_t> connection_counts, Seconds duration,
                                std::size_t samples);

  // Finds the best rate, and then offers `times` that rate from `clients` connections. Measures the
  // share of the best rate that is still served.
  Result<Measurement> share_under_overload(std::span<const std::size_t> connection_counts,
                                           Seconds duration, double times, std::size_t clients);

  // Kills the server in the middle of a round, and checks that its last acknowledged writes
  // survived. Returns the time that `kill_and_restart` took.
  Result<Seconds> crash_after(Seconds duration, const std::function<Result<>()>& kill_and_restart);

 private:
  std::size_t connections() const { return connections_.size(); }
  Result<> warm_up(Seconds duration);
  Result<> set_connections(std::size_t count);
  Result<Round> send(const RoundPlan& plan);
  std::size_t requests_for(Seconds duration) const;

  Source source_;
  Connections connections_;
  std::uint64_t sent_ = 0;
  std::deque<Request> prepared_;  // the next requests to send
  double best_rate_ = 0;
};

}  // namespace orderbase::bench
