#pragma once

#include <stop_token>

#include "kafka/bridge.h"
#include "kafka/progress.h"

namespace orderbase::kafka {

// Fills in where a store begins that has no offsets for its in topic. If it has the orders that the
// consumer group has read, because it was moved from another store or is from a release that kept
// its offsets there, it goes on with the group's. Otherwise it reads the whole topic.
Result<> choose_first_offsets(Progress& progress, Store& store, const Options& options,
                              const Topic& topic, const Extents& extents,
                              const std::stop_token& stop);

}  // namespace orderbase::kafka
