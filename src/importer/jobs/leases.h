#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "importer/jobs/job.h"
#include "importer/jobs/job_store.h"

// How workers share a job's tasks. Each function is one step inside a JobStore::Edit.
namespace orderbase::importer {

// The outcome of a task's next row sets, whose orders are durable.
struct TaskProgress {
  std::uint64_t to = 0;  // the task's row sets before this one are finished
  ImportCounts counts;
  std::vector<Reject> rejects;
  bool is_last = false;

  void append(TaskProgress later);
};

// What the holder of a lease sends with each heartbeat.
struct ProgressReport {
  std::uint64_t epoch = 0;
  std::uint64_t incarnation = 0;  // the store's, when the lease was taken
  std::uint64_t from = 0;         // the lease's `done` before this progress
  TaskProgress progress;
  bool releases_lease = false;  // the holder has stopped working on the task
};

// Leases a task whose lease has ended, or else the next new task. Returns nothing if there is
// neither, or if the job is not running or has all its writers.
std::optional<TaskLease> take_task(StoredJob& stored, const std::string& worker, Timestamp term);

// Records the progress and renews the lease, unless another worker or a restore has ended it. Doing
// so twice counts once, so a report whose answer was lost can be made again. Returns whether the
// holder still has the lease.
bool record_report(const ProgressReport& report, Timestamp term, StoredJob& stored,
                   std::vector<MetaChange>& records);

// Whether `writers` older leases are live, which happens after an operator lowers that setting.
bool is_surplus(const StoredJob& stored, std::uint64_t epoch);

}  // namespace orderbase::importer
