#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace orderbase::bench {

// Every error ends the benchmark, so only the message matters.
inline Error failure(std::string message) {
  return {.code = ErrorCode::kUnavailable, .message = std::move(message)};
}

// The failure of the system call just made.
inline Error system_failure(std::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  return failure("cannot " + std::string(action) + ": " + reason);
}

}  // namespace orderbase::bench
