#pragma once

#include <cstdint>
#include <optional>
#include <thread>
#include <vector>

#include "base/time.h"
#include "store/store.h"

namespace orderbase {

struct VerifySchedule {
  std::optional<Timestamp> full_every_ms;
  std::optional<Timestamp> incremental_every_ms;
  bool is_continuous = false;
  std::uint64_t rate = 0;  // of the first two
};

// Runs the checks that are due, until the threads are destroyed. They repair nothing. Servers that
// share a store share the work: each goes by the store's record of the last one.
std::vector<std::jthread> start_verifying(Store& store, const VerifySchedule& schedule);

}  // namespace orderbase
