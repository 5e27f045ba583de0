#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <stop_token>
#include <utility>

#include "base/error.h"
#include "base/threads.h"

namespace orderbase::importer {

// Whether the store or the connection failed, so that the same request may succeed later.
inline bool is_transient(const Error& error) {
  return http_status_of(error.code) >= 500 || error.code == ErrorCode::kRateLimited;
}

// Exponential backoff between the attempts of one operation.
class Backoff {
 public:
  explicit Backoff(std::chrono::milliseconds retry_for) : retry_for_(retry_for) {}

  // Waits, and returns whether to try again. It returns false after `stop`, or once `retry_for` has
  // passed.
  bool wait(const std::stop_token& stop) {
    constexpr std::chrono::milliseconds kLongestPause(1000);
    const auto now = std::chrono::steady_clock::now();
    if (!deadline_) deadline_ = now + retry_for_;
    if (now >= *deadline_) return false;

    return pause_for(std::exchange(pause_, std::min(2 * pause_, kLongestPause)), stop);
  }

 private:
  std::chrono::milliseconds retry_for_;
  std::chrono::milliseconds pause_{25};
  std::optional<std::chrono::steady_clock::time_point> deadline_;
};

}  // namespace orderbase::importer
