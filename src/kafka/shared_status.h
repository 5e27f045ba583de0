#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/log.h"
#include "kafka/connector.h"

namespace orderbase::kafka {

// A connector's status, which its own threads change and any thread reads.
class SharedStatus {
 public:
  explicit SharedStatus(Status status) : status_(std::move(status)) {}

  Status read() const {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

  template <typename Change>
  void change(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change(status_);
  }

  // Logs the problem if it differs from the last.
  void set_problem(const std::optional<std::string>& problem) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(status_.problem, problem) == problem) return;
    if (problem) return log_warning("Kafka waits: " + *problem, {{"topic", status_.topic}});
    log_info("Kafka goes on", {{"topic", status_.topic}});
  }

  // Counts and logs dead letters or shortened orders. `last` describes the last of them.
  void add_set_aside(std::uint64_t count, std::string last) {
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
