#pragma once

#include "workloads.h"

namespace orderbase::bench {

// Orders a second from a backlog of two fifths as many as are stored.
Result<Measurement> drain_backlog(const Subject& subject);
// The p99 from a create to its message, once all stored orders are published.
Result<Measurement> publishing_lag(const Subject& subject);

}  // namespace orderbase::bench
