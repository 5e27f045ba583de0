#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

using TableLine = std::vector<std::string>;

// Returns a Markdown table. The first line is its head, and all have as many cells.
std::string format_markdown(std::span<const TableLine> lines);

// Returns a Markdown table, with a row for each workload and backend.
std::string format_table(std::span<const Metric> metrics,
                         std::span<const BackendResults> all_results);

}  // namespace orderbase::bench
