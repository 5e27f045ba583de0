#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>
#include <string>
#include <utility>

#include "base/log.h"
#include "base/result.h"
#include "base/threads.h"

namespace orderbase::cluster {

inline Error server_is_stopping() {
  return {ErrorCode::kUnavailable, "the server is stopping"};
}

// The pauses between attempts at a step without which a server cannot start.
class Retries {
 public:
  explicit Retries(std::stop_token stop) : stop_(std::move(stop)) {}

  // Logs the cause unless it is the same as the last. Fails with the cause if waiting cannot mend
  // it, and on a stop.
  Result<> pause_after(const Error& cause) {
    constexpr std::chrono::milliseconds kLongestPause(2'000);
    const bool may_pass = cause.code == ErrorCode::kUnavailable ||
                          cause.code == ErrorCode::kOutcomeUnknown ||
                          cause.code == ErrorCode::kOverloaded;
    if (!may_pass || stop_.stop_requested()) return cause;
    if (std::exchange(last_cause_, cause.message) != cause.message)
      log_warning("this server waits: " + cause.message);
    pause_ = std::min(2 * pause_, kLongestPause);
    if (!pause_for(pause_, stop_)) return cause;
    return {};
  }

 private:
  std::stop_token stop_;
  std::string last_cause_;
  std::chrono::milliseconds pause_{50};
};

}  // namespace orderbase::cluster
