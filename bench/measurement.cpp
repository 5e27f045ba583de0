#include "measurement.h"

#include <algorithm>

namespace orderbase::bench {

Seconds percentile(std::span<Seconds> latencies, double percent) {
  const auto rank =
      static_cast<std::ptrdiff_t>(static_cast<double>(latencies.size()) * percent / 100);
  std::nth_element(latencies.begin(), latencies.begin() + rank, latencies.end());
  return latencies[rank];
}

}  // namespace orderbase::bench
