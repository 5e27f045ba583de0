#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>

namespace orderbase::cli {

// One line on standard error about long work: redrawn on a terminal, and elsewhere printed every
// few seconds. Work that takes under a second shows none.
class ProgressMeter {
 public:
  explicit ProgressMeter(std::string_view unit);
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter();

  // A bar with the rate and the time left, or with `hold_up` in their place.
  void show_bar(std::uint64_t done, std::uint64_t total, std::string_view hold_up = {});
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

// As 1,234,567.
std::string with_thousands(std::uint64_t count);
// "1 order", "3,000 orders".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace orderbase::cli
