#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "importer/jobs/job.h"
#include "importer/jobs/job_book.h"

// How workers share a job's tasks. Each function is one step inside a JobBook::Edit.
namespace orderbase::importer {

// What became of some candidates of a task. Their orders are durable.
struct Advance {
  std::uint64_t to = 0;  // the task's candidates before this one are settled
  Tally tally;
  std::vector<Reject> rejects;
  bool is_last = false;

  void append(Advance later);
};

// What a lease's holder has to tell.
struct Report {
  std::uint64_t epoch = 0;
  std::uint64_t incarnation = 0;  // in which it took the lease
  std::uint64_t from = 0;
  Advance advance;
  bool leaves = false;  // it will do no more
};

// A task whose holder has gone, else a new one. Nothing if the job has no room for another writer.
std::optional<Lease> take_task(StoredJob& stored, const std::string& worker, Timestamp term);

// Records the advance and renews the lease, unless another worker or a restore has ended it. Doing
// so twice counts once, so a report whose answer was lost can be made again. Returns whether the
// holder still has the lease.
bool record(const Report& report, Timestamp term, StoredJob& stored,
            std::vector<MetaChange>& records);

// Whether the lease is beyond the job's `writers`, which may have been lowered.
bool is_surplus(const StoredJob& stored, std::uint64_t epoch);

}  // namespace orderbase::importer
