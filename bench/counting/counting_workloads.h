#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "base/result.h"
#include "counting/counting_contender.h"
#include "measurement.h"

namespace orderbase::bench {

struct CountingSubject {
  CountingContender& contender;
  Seconds duration;                         // of a measured round
  std::uint64_t large_board;                // its members
  std::set<std::uint64_t> loaded_boards{};  // by their size
};

struct CountingWorkload {
  Goal goal;
  Result<Measurement> (*measure)(CountingSubject& subject);
};

std::span<const CountingWorkload> counting_workloads();

}  // namespace orderbase::bench
