#pragma once

#include <chrono>
#include <cstdint>
#include <stop_token>

#include "base/result.h"
#include "importer/jobs/leases.h"
#include "importer/plan/plan.h"
#include "store/store.h"

namespace orderbase::importer {

// How a running task asks for permission to write, and reports its progress.
class TaskControl {
 public:
  // The next batch ends when it reaches any of these.
  struct BatchLimits {
    std::uint64_t orders;
    std::uint64_t rejected_rows;
    // This leaves room for one more order and for JSON's escapes within the smallest server's
    // request limit.
    std::size_t bytes = std::size_t{1} << 20;
  };

  virtual ~TaskControl() = default;

  virtual BatchLimits batch_limits() = 0;
  // Waits until that many orders may be written. Returns false if the task must stop.
  virtual bool admit(std::uint64_t orders, const std::stop_token& stop) = 0;
  // Calls may come from any thread, but come one at a time and in order.
  virtual void report(TaskProgress progress) = 0;
};

// What all tasks of one run share. The objects that it points to must outlive them.
struct TaskContext {
  const Plan* plan = nullptr;
  OrderWriter* writer = nullptr;
  Timestamp job_start = 0;
  std::chrono::milliseconds retry_for{0};
  RefSearch* stored_refs = nullptr;  // null if the store had no orders
};

// Stores the task's orders, starting at the row set `from`. It keeps one write in flight while it
// prepares the next. An error is a failure of the store or the file, and rejects no row.
Result<> run_task(const TaskContext& context, std::size_t task, std::uint64_t from,
                  TaskControl& control, const std::stop_token& stop);

}  // namespace orderbase::importer
