#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "base/result.h"

// Inside the sharded store, a database's failure is an exception. It passes up to with_retries(),
// which tries again, or to guarded(), which turns it into a Result.
namespace orderbase::sharded {

using SteadyClock = std::chrono::steady_clock;

enum class FailureKind : std::uint8_t {
  kPermanent,
  // Nothing was written and a retry may work, as after a deadlock or while a shard moves.
  kTransient,
};

class Failure : public std::runtime_error {
 public:
  explicit Failure(const Error& error, FailureKind kind = FailureKind::kPermanent)
      : std::runtime_error(error.message), error_(error), kind_(kind) {}
  explicit Failure(const std::string& message, FailureKind kind = FailureKind::kPermanent)
      : Failure(Error{ErrorCode::kUnavailable, message}, kind) {}

  const Error& error() const { return error_; }
  bool is_transient() const { return kind_ == FailureKind::kTransient; }

 private:
  Error error_;
  FailureKind kind_;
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

// Sleeps before the next try. Returns false instead if the deadline after `start` has passed.
bool pause_before_retry(SteadyClock::time_point start);

template <typename Work>
auto with_retries(const Work& work) {
  for (const SteadyClock::time_point start = SteadyClock::now();;) {
    try {
      return work();
    } catch (const Failure& failure) {
      if (!failure.is_transient() || !pause_before_retry(start)) throw;
    }
  }
}

}  // namespace orderbase::sharded
