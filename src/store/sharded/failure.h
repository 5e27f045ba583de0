#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "base/result.h"

// Inside a sharded store a database's failure is an exception, because only the two functions here
// can do anything about it.
namespace orderbase::sharded {

using SteadyClock = std::chrono::steady_clock;

enum class Outlook : std::uint8_t {
  kLasting,
  kPassing,  // nothing was written, and the next try may work: a deadlock, a shard that moves
};

class Failure : public std::runtime_error {
 public:
  explicit Failure(const Error& error, Outlook outlook = Outlook::kLasting)
      : std::runtime_error(error.message), error_(error), outlook_(outlook) {}
  explicit Failure(const std::string& message, Outlook outlook = Outlook::kLasting)
      : Failure(Error{ErrorCode::kUnavailable, message}, outlook) {}

  const Error& error() const { return error_; }
  bool is_passing() const { return outlook_ == Outlook::kPassing; }

 private:
  Error error_;
  Outlook outlook_;
};

Error error_of(const std::exception& failure);

template <typename T, typename Work>
Result<T> guarded(const Work& work) try {
  if constexpr (std::is_void_v<decltype(work())>) {
    work();
    return {};
  } else {
    return work();
  }
} catch (const std::exception& failure) {
  return error_of(failure);
}

template <typename T>
T or_throw(Result<T> result) {
  if (!result) throw Failure(result.error());
  return value_of(std::move(result));
}

// Waits before another try, unless those since `start` have taken too long.
bool pause_before_retry(SteadyClock::time_point start);

template <typename Work>
auto with_retries(const Work& work) {
  for (const SteadyClock::time_point start = SteadyClock::now();;) {
    try {
      return work();
    } catch (const Failure& failure) {
      if (!failure.is_passing() || !pause_before_retry(start)) throw;
    }
  }
}

}  // namespace orderbase::sharded
