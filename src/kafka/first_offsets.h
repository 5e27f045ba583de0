#pragma once

#include <stop_token>

#include "kafka/connector.h"
#include "kafka/intake_state.h"

namespace orderbase::kafka {

// Chooses the offsets for a store that has none for its in topic. The store adopts the consumer
// group's offsets if it has the orders that the group has read. That is so if it was moved from
// another store, or comes from a release that kept its offsets in the group. Otherwise it starts
// where auto.offset.reset says.
Result<> choose_first_offsets(IntakeState& state, const StoreAccess& store, const Options& options,
                              const Topic& topic, const OffsetRanges& ranges,
                              const std::stop_token& stop);

}  // namespace orderbase::kafka
