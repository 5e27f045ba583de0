#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "scale/market.h"

namespace orderbase::bench {

struct ReadTimes {
  std::string_view title;
  std::vector<Seconds> latencies;
};

// Each kind of front-office read, one at a time, about random orders and times. Answers are
// checked. These two ask `count` of each: again and again, or once with `evict` before every few.
Result<std::vector<ReadTimes>> time_cached_reads(client::Client& client, const Market& market,
                                                 std::size_t count);
Result<std::vector<ReadTimes>> time_cold_reads(client::Client& client, const Market& market,
                                               std::size_t count,
                                               const std::function<void()>& evict);

// That the large seller and the large buyer have all their orders.
Result<> check_totals(client::Client& client, const Market& market);

}  // namespace orderbase::bench
