#pragma once

#include <mutex>
#include <optional>
#include <thread>

#include "importer/jobs/leases.h"
#include "importer/worker/task_runner.h"
#include "importer/worker/throttle.h"

namespace orderbase::importer {

// A thread that works on one leased task. Destroying it stops the thread and waits for it.
class TaskThread final : private TaskControl {
 public:
  // The context and the throttle must outlive this object.
  TaskThread(const TaskContext& context, const TaskLease& lease, Throttle& throttle);
  TaskThread(const TaskThread&) = delete;
  TaskThread& operator=(const TaskThread&) = delete;
  ~TaskThread() override;

  std::uint64_t epoch() const { return report_.epoch; }

  // Returns the progress since the last recorded report. The report does not change until
  // mark_recorded(), so it can be sent again after a lost reply.
  const ProgressReport& next_report();
  void mark_recorded();

  // The thread finishes the write in flight, and its next report releases the lease.
  void stop() { thread_.request_stop(); }
  std::optional<Error> failure();

 private:
  BatchLimits batch_limits() override { return throttle_->batch_limits(); }
  bool admit(std::uint64_t orders, const std::stop_token& stop) override;
  void report(TaskProgress progress) override;

  void work(const TaskContext& context, const TaskLease& lease, const std::stop_token& stop);

  Throttle* throttle_;
  ProgressReport report_;
  bool is_reporting_ = false;
  SteadyClock::time_point paced_from_ = SteadyClock::now();

  std::mutex mutex_;  // guards the three members below
  TaskProgress unreported_;
  bool has_ended_ = false;
  std::optional<Error> failure_;

  std::jthread thread_;
};

}  // namespace orderbase::importer
