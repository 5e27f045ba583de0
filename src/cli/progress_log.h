#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>

namespace orderbase::cli {

// Logs how far a long job has come, every few seconds.
class ProgressLog {
 public:
  ProgressLog(std::uint64_t total, std::string unit) : total_(total), unit_(std::move(unit)) {}

  void reached(std::uint64_t done);

 private:
  using SteadyClock = std::chrono::steady_clock;

  std::uint64_t total_;
  std::string unit_;
  SteadyClock::time_point started_ = SteadyClock::now();
  SteadyClock::time_point logged_ = started_;
};

}  // namespace orderbase::cli
