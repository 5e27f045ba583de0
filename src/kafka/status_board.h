#pragma once

#include <mutex>
#include <utility>

#include <fmt/core.h>

#include "base/log.h"
#include "kafka/bridge.h"

namespace orderbase::kafka {

// Where a bridge's threads keep its status. It logs each change of the problem.
class StatusBoard {
 public:
  explicit StatusBoard(Status status) : status_(std::move(status)) {}

  Status read() const {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

  template <typename Change>
  void change(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change(status_);
  }

  void note(const Result<>& outcome) {
    const auto problem = outcome ? std::nullopt : std::optional(outcome.error().message);
    const std::scoped_lock lock(mutex_);
    if (std::exchange(status_.problem, problem) == problem) return;
    if (problem) return log_warning("Kafka waits: " + *problem, {{"topic", status_.topic}});
    log_info("Kafka goes on", {{"topic", status_.topic}});
  }

  void note_set_aside(std::uint64_t count, std::string last) {
    const std::scoped_lock lock(mutex_);
    log_error(last, {{"topic", status_.topic}, {"count", static_cast<std::int64_t>(count)}});
    status_.set_aside += count;
    status_.last_set_aside = std::move(last);
  }

 private:
  mutable std::mutex mutex_;
  Status status_;
};

}  // namespace orderbase::kafka
