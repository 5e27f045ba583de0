#pragma once

#include <cstdint>

#include "replication/simulation/checker.h"
#include "replication/simulation/world.h"

namespace orderbase::replication::simulation {

// When the log's database loses its last writes.
enum class Losses : std::uint8_t {
  kNever,
  kInCalm,      // while all servers run, and have the entries in memory. Nothing is excused
  kAmidFaults,  // at any time
};

struct Outcome {
  Violations violations;
  Counts counts;
  std::uint64_t digest = 0;
};

// Injects random faults under load for 20 simulated seconds, and then checks that all recovers.
Outcome run_with_faults(std::uint64_t seed, Losses losses, Bug bug = Bug::kNone);

}  // namespace orderbase::replication::simulation
