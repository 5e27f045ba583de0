#include "importer/jobs/leases.h"

#include <algorithm>
#include <iterator>

namespace orderbase::importer {

void TaskProgress::append(TaskProgress later) {
  to = std::max(to, later.to);
  counts += later.counts;
  std::ranges::move(later.rejects, std::back_inserter(rejects));
  is_last = is_last || later.is_last;
}

std::optional<TaskLease> take_task(StoredJob& stored, const std::string& worker, Timestamp term) {
  Job& job = stored.job;
  const StoreTime& store_time = stored.store_time;
  if (job.state != JobState::kRunning || job.live_leases(store_time) >= job.pace.writers) return {};
  auto lease = std::ranges::find_if(job.leases,
                                    [&](const TaskLease& one) { return !one.is_live(store_time); });
  if (lease == job.leases.end()) {
    if (job.next_task == job.tasks) return std::nullopt;
    lease = job.leases.emplace(lease);
    lease->task = job.next_task++;
  }
  lease->take(worker, store_time.now, term);
  lease->epoch = ++job.last_epoch;
  lease->incarnation = store_time.incarnation;
  job.error.clear();
  return *lease;
}

bool record_report(const ProgressReport& report, Timestamp term, StoredJob& stored,
                   std::vector<MetaChange>& records) {
  Job& job = stored.job;
  const StoreTime& store_time = stored.store_time;
  const auto lease = std::ranges::find(job.leases, report.epoch, &TaskLease::epoch);
  // After a restore an epoch can be given out a second time.
  if (lease == job.leases.end() || lease->incarnation != store_time.incarnation ||
      report.incarnation != store_time.incarnation) {
    return false;
  }
  if (lease->done == report.from) {
    lease->done = report.progress.to;
    job.counts += report.progress.counts;
    std::ranges::move(JobStore::reject_records(job.id, lease->task, report.progress.rejects),
                      std::back_inserter(records));
  }
  if (report.progress.is_last) {
    job.leases.erase(lease);
    if (job.leases.empty() && job.next_task == job.tasks && !job.has_ended())
      job.state = JobState::kDone;
    return false;
  }
  // An expired lease is revived only if the job still has room for its writer.
  if (report.releases_lease ||
      (!lease->is_live(store_time) && job.live_leases(store_time) >= job.pace.writers)) {
    lease->release(store_time.now);
    return false;
  }
  lease->renew(store_time.now, term);
  return true;
}

bool is_surplus(const StoredJob& stored, std::uint64_t epoch) {
  const auto older = std::ranges::count_if(stored.job.leases, [&](const TaskLease& lease) {
    return lease.is_live(stored.store_time) && lease.epoch < epoch;
  });
  return static_cast<std::uint64_t>(older) >= stored.job.pace.writers;
}

}  // namespace orderbase::importer
