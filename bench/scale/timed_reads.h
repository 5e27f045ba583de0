#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "scale/dataset.h"

namespace orderbase::bench {

struct ReadTimes {
  std::string_view title;
  std::vector<Seconds> latencies;
};

// These time `count` reads of each kind, one at a time, about random orders and times, and check
// the answers. The cached reads are repeated. The cold ones run once, with `evict` before every
// few.
Result<std::vector<ReadTimes>> time_cached_reads(client::Client& client, const Dataset& dataset,
                                                 std::size_t count);
Result<std::vector<ReadTimes>> time_cold_reads(client::Client& client, const Dataset& dataset,
                                               std::size_t count,
                                               const std::function<void()>& evict);

// Checks that the large seller and the large buyer have all their orders.
Result<> check_totals(client::Client& client, const Dataset& dataset);

}  // namespace orderbase::bench
