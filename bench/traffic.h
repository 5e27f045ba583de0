#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>

#include "base/result.h"
#include "contender.h"
#include "driver.h"
#include "query.h"
#include "referee.h"

namespace orderbase::bench {

// Sends one endless series of queries to a contender, in rounds. Each round's requests are
// prepared before its clock starts.
class Traffic {
 public:
  // The query at a position, the same whenever it is asked for.
  using Series = std::function<Query(std::uint64_t position)>;

  Traffic(Contender& contender, Referee& referee, Series series);

  // Warms up, tries each number of connections for `trial`, and keeps the best.
  Result<> tune(std::span<const std::size_t> ladder, Seconds trial);
  std::size_t connections() const { return connections_.size(); }

  // A round in which about `samples` answers are checked.
  Result<Round> measure(Seconds duration, std::size_t samples);

  // Has the server killed in the middle of a round, then checks that the last writes that it
  // acknowledged are there. Returns the time from the kill to the first answer.
  Result<Seconds> crash_after(Seconds duration);

 private:
  Result<> warm_up(Seconds duration);
  Result<> set_connections(std::size_t count);
  Result<Round> send(const RoundPlan& plan);
  std::size_t requests_for(Seconds duration) const;

  Contender& contender_;
  Referee& referee_;
  Series series_;
  Connections connections_;
  std::uint64_t sent_ = 0;
  std::deque<Request> prepared_;  // those that follow the ones sent
  double best_rate_ = 0;
};

}  // namespace orderbase::bench
