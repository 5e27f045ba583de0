#include "cli/output/progress_meter.h"

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <unistd.h>

namespace orderbase::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kEraseLine = "\r\x1b[K";

std::string as_clock(std::uint64_t seconds) {
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace

ProgressMeter::ProgressMeter(std::string_view unit)
    : unit_(unit), is_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressMeter::~ProgressMeter() {
  if (is_drawn_) static_cast<void>(std::fwrite(kEraseLine.data(), 1, kEraseLine.size(), stderr));
}

void ProgressMeter::show_bar(std::uint64_t done, std::uint64_t total, std::string_view status) {
  constexpr std::uint64_t kWidth = 20;
  const double rate = recent_rate(done);
  std::string pace(status);
  if (pace.empty() && rate > 0) {
    const double left = static_cast<double>(total - std::min(done, total)) / rate;
    pace = fmt::format("{}/s, {} left", with_thousands(static_cast<std::uint64_t>(rate)),
                       as_clock(static_cast<std::uint64_t>(left)));
  }
  const std::uint64_t percent = total == 0 ? 100 : std::min(done, total) * 100 / total;
  show(fmt::format("[{:-<{}}] {:3}%  {} {}  {}", std::string(percent * kWidth / 100, '#'), kWidth,
                   percent, with_thousands(done), unit_, pace));
}

void ProgressMeter::show(std::string_view line) {
  const SteadyClock::time_point now = SteadyClock::now();
  if (now < next_line_) return;
  next_line_ = now + (is_terminal_ ? 200ms : 5000ms);
  is_drawn_ = is_terminal_;
  fmt::print(stderr, "{}{}{}", is_terminal_ ? kEraseLine : "", line, is_terminal_ ? "" : "\n");
}

double ProgressMeter::recent_rate(std::uint64_t done) {
  const SteadyClock::time_point now = SteadyClock::now();
  while (samples_.size() > 1 && now - samples_.front().first > 20s) samples_.pop_front();
  samples_.emplace_back(now, done);
  const auto& [then, done_then] = samples_.front();
  if (done <= done_then) return 0;
  return static_cast<double>(done - done_then) / std::chrono::duration<double>(now - then).count();
}

std::string with_thousands(std::uint64_t count) {
  return fmt::to_string(fmt::group_digits(count));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_thousands(count), noun, count == 1 ? "" : "s");
}

}  // namespace orderbase::cli
