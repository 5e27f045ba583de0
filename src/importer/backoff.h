#pragma once

#include <chrono>
#include <optional>
#include <stop_token>

#include "base/error.h"

namespace orderbase::importer {

// A failure of the store or the connection, which says nothing against what was sent.
inline bool is_transient(const Error& error) {
  return http_status_of(error.code) >= 500 || error.code == ErrorCode::kRateLimited;
}

// Ever longer pauses between the tries of one operation.
class Backoff {
 public:
  explicit Backoff(std::chrono::milliseconds patience) : patience_(patience) {}

  // Waits, and returns whether to try again: not after `stop`, nor once it has failed for too long.
  bool wait(const std::stop_token& stop);

 private:
  std::chrono::milliseconds patience_;
  std::chrono::milliseconds pause_{25};
  std::optional<std::chrono::steady_clock::time_point> deadline_;
};

}  // namespace orderbase::importer
