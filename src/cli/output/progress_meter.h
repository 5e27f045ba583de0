#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>

namespace orderbase::cli {

// Shows the progress of long work on standard error. The line is redrawn on a terminal, and
// otherwise printed every few seconds. Nothing is shown during the first second.
class ProgressMeter {
 public:
  explicit ProgressMeter(std::string_view unit);
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter();

  // Shows a bar with the rate and the time left. A `status`, such as "paused", replaces those two.
  void show_bar(std::uint64_t done, std::uint64_t total, std::string_view status = {});
  void show(std::string_view line);

 private:
  using SteadyClock = std::chrono::steady_clock;

  double recent_rate(std::uint64_t done);

  std::string unit_;
  bool is_terminal_;
  bool is_drawn_ = false;
  SteadyClock::time_point next_line_ = SteadyClock::now() + std::chrono::seconds(1);
  std::deque<std::pair<SteadyClock::time_point, std::uint64_t>> samples_;
};

// Formats a count like 1,234,567.
std::string with_thousands(std::uint64_t count);
// Returns "1 order" or "3,000 orders".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace orderbase::cli
