#pragma once

#include <mutex>
#include <optional>
#include <thread>

#include "importer/gate.h"
#include "importer/jobs/leases.h"
#include "importer/task_runner.h"

namespace orderbase::importer {

// A thread that works on one leased task. Destroying it stops the thread and waits for it.
class Shift final : private Supervisor {
 public:
  // The workplace and the gate must outlive it.
  Shift(const Workplace& workplace, const Lease& lease, Gate& gate);
  Shift(const Shift&) = delete;
  Shift& operator=(const Shift&) = delete;
  ~Shift() override;

  std::uint64_t epoch() const { return report_.epoch; }

  // What it has done since the last report that was recorded. It stays the same until then.
  const Report& next_report();
  void mark_recorded();

  // It finishes the write in flight, and then its report says that it leaves.
  void stop() { thread_.request_stop(); }
  std::optional<Error> failure();

 private:
  Allowance allowance() override { return gate_->allowance(); }
  bool admit(std::uint64_t orders, const std::stop_token& stop) override;
  void report(Advance advance) override;

  void work(const Workplace& workplace, const Lease& lease, const std::stop_token& stop);

  Gate* gate_;
  Report report_;
  bool is_reporting_ = false;
  SteadyClock::time_point paced_from_ = SteadyClock::now();

  std::mutex mutex_;  // for what the thread hands over:
  Advance unreported_;
  bool has_ended_ = false;
  std::optional<Error> failure_;

  std::jthread thread_;
};

}  // namespace orderbase::importer
