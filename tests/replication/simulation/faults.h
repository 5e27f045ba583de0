#pragma once

#include <span>

#include "replication/simulation/cluster.h"

namespace orderbase::replication::simulation {

// Begins a fault at that server, which ends by itself after about that long.
using Fault = void (*)(Cluster& cluster, int server, Duration length);

// All but the log's loss of writes. A kind that should be more frequent is there several times.
std::span<const Fault> all_faults();

}  // namespace orderbase::replication::simulation
