#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stop_token>

#include "importer/jobs/job_book.h"
#include "importer/task_runner.h"

namespace orderbase::importer {

using SteadyClock = std::chrono::steady_clock;

// Holds a worker's tasks to what it last read of their job. Safe on any thread.
class Gate {
 public:
  // A job's `batch` is for each of the store's shards.
  Gate(std::uint64_t max_rejected_rows, std::size_t shards)
      : max_rejected_rows_(max_rejected_rows), shards_(shards) {}

  // The worker's leases are certain to last until `leased_until`.
  void follow(const StoredJob& stored, SteadyClock::time_point leased_until);

  Supervisor::Allowance allowance();
  // Waits until one task may write `orders`, whose share of the rate counts from `since`. Returns
  // the time for the next call to count from, or nothing after `stop`.
  std::optional<SteadyClock::time_point> admit(std::uint64_t orders, SteadyClock::time_point since,
                                               const std::stop_token& stop);

  // Rejected rows that are not yet in the job's record: more, or fewer.
  void count_unsaved(std::int64_t rejected_rows);

  // Ends wait_for_news() early.
  void announce();
  void wait_for_news(std::chrono::milliseconds longest);

 private:
  bool is_open(SteadyClock::time_point now) const;
  std::uint64_t rejected_rows() const;

  const std::uint64_t max_rejected_rows_;
  const std::size_t shards_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t changes_ = 0;
  bool has_news_ = false;

  bool is_running_ = false;
  std::uint64_t batch_ = 1;
  double rate_of_a_task_ = 0;
  SteadyClock::time_point leased_until_;
  std::uint64_t saved_rejects_ = 0;
  std::int64_t unsaved_rejects_ = 0;
};

}  // namespace orderbase::importer
