#pragma once

#include <chrono>
#include <cstdint>
#include <stop_token>

#include "base/result.h"
#include "importer/jobs/leases.h"
#include "importer/plan/plan.h"
#include "store/store.h"

namespace orderbase::importer {

// Sets a task's pace, and hears how far it has come.
class Supervisor {
 public:
  // Where the next batch ends at the latest.
  struct Allowance {
    std::uint64_t orders;
    std::uint64_t rejected_rows;
    // With one more order, and JSON's escapes, this fits the smallest server's request limit.
    std::size_t bytes = std::size_t{1} << 20;
  };

  virtual ~Supervisor() = default;

  virtual Allowance allowance() = 0;
  // Waits until that many orders may be written. False if the task is to stop instead.
  virtual bool admit(std::uint64_t orders, const std::stop_token& stop) = 0;
  // On any thread, one call at a time, in order.
  virtual void report(Advance advance) = 0;
};

// What all the tasks of one run have in common. What it points to must outlive them.
struct Workplace {
  const Plan* plan = nullptr;
  OrderWriter* writer = nullptr;
  Timestamp job_start = 0;
  std::chrono::milliseconds retry_for{0};
  RefSearch* stored_refs = nullptr;  // null if the store had no orders
};

// Stores the task's orders from its candidate `from` on, with one write in flight while it prepares
// the next. An error is a failure of the store or the file, and has rejected nothing.
Result<> run_task(const Workplace& workplace, std::size_t task, std::uint64_t from,
                  Supervisor& supervisor, const std::stop_token& stop);

}  // namespace orderbase::importer
