#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stop_token>

#include "importer/jobs/job_store.h"
#include "importer/worker/task_runner.h"

namespace orderbase::importer {

using SteadyClock = std::chrono::steady_clock;

// Makes a worker's tasks obey the job's state, pace and reject limit, as last read from the store.
// Thread-safe.
class Throttle {
 public:
  // The job's `batch` applies to each of the store's shards.
  Throttle(std::uint64_t max_rejected_rows, std::size_t shards)
      : max_rejected_rows_(max_rejected_rows), shards_(shards) {}

  // Takes the job's current settings. Writes stop at `leased_until`, when the leases might expire.
  void refresh(const StoredJob& stored, SteadyClock::time_point leased_until);

  TaskControl::BatchLimits batch_limits();
  // Waits until one task may write `orders`, counting its share of the rate from `since`. Returns
  // the `since` for the next call, or nothing after `stop`.
  std::optional<SteadyClock::time_point> admit(std::uint64_t orders, SteadyClock::time_point since,
                                               const std::stop_token& stop);

  // Adjusts the number of rejected rows that are not in the job's record yet.
  void count_unsaved(std::int64_t rejected_rows);

  // Ends wait_for_wakeup() early.
  void wake_worker();
  void wait_for_wakeup(std::chrono::milliseconds longest);

 private:
  bool may_write(SteadyClock::time_point now) const;
  std::uint64_t rejected_rows() const;

  const std::uint64_t max_rejected_rows_;
  const std::size_t shards_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t changes_ = 0;
  bool has_wakeup_ = false;

  bool is_running_ = false;
  std::uint64_t batch_ = 1;
  double rate_of_a_task_ = 0;
  SteadyClock::time_point leased_until_;
  std::uint64_t saved_rejects_ = 0;
  std::int64_t unsaved_rejects_ = 0;
};

}  // namespace orderbase::importer
