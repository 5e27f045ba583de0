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
  std::vector<std::string> backends;  // empty means all
  std::vector<std::string> workloads;
  // The default is not /tmp, which is often in memory, where a sync costs nothing.
  std::filesystem::path scratch = "/var/tmp";
};

std::vector<std::string> backend_names();
std::vector<std::string> workload_names();

// Starts, loads, measures and stops each backend in turn, with progress on standard error. Returns
// the report in Markdown. A wrong answer is an error; a missed target is not.
Result<std::string> run_comparison(const Options& options);

}  // namespace orderbase::bench
