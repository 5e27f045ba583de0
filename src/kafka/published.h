#pragma once

#include <functional>

#include "kafka/bridge.h"
#include "kafka/lease.h"

namespace orderbase::kafka {

inline constexpr const char* kEpochHeader = "orderbase.epoch";

// Whether the store has each version that the out topic got after the landmarks of `place`. False
// too if they are gone or may not be read. `on_wait` is called often, and its error ends the check.
Result<bool> store_has_published(const OrderReader& store, const Options& options,
                                 const Place& place, const Extents& extents,
                                 const std::function<Result<>()>& on_wait);

}  // namespace orderbase::kafka
