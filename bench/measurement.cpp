#include "measurement.h"

#include <algorithm>

namespace orderbase::bench {

Seconds percentile(std::span<Seconds> latencies, std::size_t percent) {
  const auto rank = static_cast<std::ptrdiff_t>(latencies.size() * percent / 100);
  std::nth_element(latencies.begin(), latencies.begin() + rank, latencies.end());
  return latencies[rank];
}

}  // namespace orderbase::bench
