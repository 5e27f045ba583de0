#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include "store/sharded/failure.h"

namespace orderbase::mongodb {

// Spares callers the wait for something that is known not to answer. Safe from any thread.
class Outage {
 public:
  void begin(const Error& error) {
    const std::scoped_lock lock(mutex_);
    problem_ = error;
  }

  std::optional<Error> problem() const {
    const std::scoped_lock lock(mutex_);
    return problem_;
  }

  // Throws while it lasts. One caller at a time runs `probe`, which ends it by not throwing.
  template <typename Probe>
  void check(const Probe& probe) {
    std::unique_lock lock(mutex_);
    if (!problem_) return;
    if (std::exchange(is_probed_, true)) throw sharded::Failure(*problem_);
    lock.unlock();
    const bool has_ended = sharded::guarded<void>(probe).has_value();
    lock.lock();
    is_probed_ = false;
    if (!has_ended) throw sharded::Failure(*problem_);
    problem_.reset();
  }

 private:
  mutable std::mutex mutex_;
  std::optional<Error> problem_;
  bool is_probed_ = false;
};

}  // namespace orderbase::mongodb
