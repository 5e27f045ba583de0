#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "cluster/node.h"
#include "cluster/runner.h"

namespace orderbase::cluster {

// Long enough for a failover, so that a request waits for one and does not fail.
inline constexpr std::chrono::seconds kLeaderWait(5);

// The time for which this server knows one server as the leader, in one epoch.
struct Term {
  Node::Leader leader;
  std::uint64_t epoch = 0;
  std::stop_token ended;
};

// Lets threads wait for what a Runner brings about. Safe from any thread.
class LeaderWatch {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  // The runner may be constructed later. It must call update() on each change.
  explicit LeaderWatch(Runner* runner) : runner_(runner) {}

  void update();

  // Its leader has a URL, or is this server with its lease.
  std::optional<Term> current_term();
  // The error says why there is none.
  Result<Term> await_term(Deadline deadline, const std::stop_token& stop);
  // Checks the condition now and after each change. Returns whether it came true.
  bool wait_until(Deadline deadline, const std::stop_token& stop,
                  const std::function<bool()>& condition);

  // Fails for good once the copy has diverged, or the log has been trimmed past it.
  Result<> check_standing() const;
  // Returns kUnavailable, with this server's problem with the log if it has one, since that is then
  // the likely cause of the symptom.
  Error explain(std::string symptom) const;

 private:
  Error why_no_leader() const;

  Runner* runner_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t changes_ = 0;
  std::optional<Term> term_;
  std::stop_source term_end_;
};

}  // namespace orderbase::cluster
