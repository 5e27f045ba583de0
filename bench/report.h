#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "measurement.h"

namespace orderbase::bench {

// All that was measured of one contender.
struct Scorecard {
  std::string_view title;
  bool is_peer = true;
  std::string version;
  std::map<std::string_view, Measurement> measurements;  // by the workload's name
};

// "12,500/s", "1.25 ms", "530 B"
std::string format_value(double value, Unit unit);

// A Markdown table, with a row for each workload and contender.
std::string format_table(std::span<const Goal> goals, std::span<const Scorecard> cards);

}  // namespace orderbase::bench
