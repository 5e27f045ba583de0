#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "measure/measurement.h"

namespace orderbase::bench {

// All measurements of one backend. A peer is another product, which Orderbase is compared with.
struct BackendResults {
  std::string_view title;
  bool is_peer = true;
  std::string version;
  std::map<std::string_view, Measurement> measurements;  // by the workload's name
};

// Formats as "12,500/s", "1.25 ms" or "530 B".
std::string format_value(double value, Unit unit);

// Returns a Markdown table, with a row for each workload and backend.
std::string format_table(std::span<const Metric> metrics,
                         std::span<const BackendResults> all_results);

}  // namespace orderbase::bench
