#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/result.h"

namespace orderbase::bench {

struct Options {
  std::uint64_t orders = 5'000'000;
  double seconds = 10;
  std::vector<std::string> contenders;  // none means all
  std::vector<std::string> workloads;
  // Not /tmp, which is often held in memory, where a sync costs nothing.
  std::filesystem::path scratch = "/var/tmp";
};

std::vector<std::string> contender_names();
std::vector<std::string> workload_names();

// Starts, loads, measures and ends one contender after another, with progress on standard error.
// Returns the report in Markdown. A wrong answer is an error; a missed target is not.
Result<std::string> run_tournament(const Options& options);

}  // namespace orderbase::bench
