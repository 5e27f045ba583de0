#include "importer/jobs/leases.h"

#include <algorithm>
#include <iterator>

namespace orderbase::importer {

void Advance::append(Advance later) {
  to = std::max(to, later.to);
  tally += later.tally;
  std::ranges::move(later.rejects, std::back_inserter(rejects));
  is_last = is_last || later.is_last;
}

std::optional<Lease> take_task(StoredJob& stored, const std::string& worker, Timestamp term) {
  Job& job = stored.job;
  const Moment& moment = stored.moment;
  if (job.state != State::kRunning || job.live_leases(moment) >= job.pace.writers) return {};
  auto lease =
      std::ranges::find_if(job.leases, [&](const Lease& one) { return !one.is_live(moment); });
  if (lease == job.leases.end()) {
    if (job.next_task == job.tasks) return std::nullopt;
    lease = job.leases.insert(lease, {.task = job.next_task++});
  }
  *lease = {lease->task, lease->done,       ++job.last_epoch,
            worker,      moment.now + term, moment.incarnation};
  job.error.clear();
  return *lease;
}

bool record(const Report& report, Timestamp term, StoredJob& stored,
            std::vector<MetaChange>& records) {
  Job& job = stored.job;
  const Moment& moment = stored.moment;
  const auto lease = std::ranges::find(job.leases, report.epoch, &Lease::epoch);
  // After a restore an epoch can be given out a second time.
  if (lease == job.leases.end() || lease->incarnation != moment.incarnation ||
      report.incarnation != moment.incarnation) {
    return false;
  }
  if (lease->done == report.from) {
    lease->done = report.advance.to;
    job.tally += report.advance.tally;
    std::ranges::move(JobBook::reject_records(job.id, lease->task, report.advance.rejects),
                      std::back_inserter(records));
  }
  if (report.advance.is_last) {
    job.leases.erase(lease);
    if (job.leases.empty() && job.next_task == job.tasks && !job.has_ended())
      job.state = State::kDone;
    return false;
  }
  if (report.leaves || (!lease->is_live(moment) && job.live_leases(moment) >= job.pace.writers)) {
    lease->expires = 0;
    return false;
  }
  // Not every time, so that a paused job writes little.
  if (lease->expires - moment.now < term * 3 / 4) lease->expires = moment.now + term;
  return true;
}

bool is_surplus(const StoredJob& stored, std::uint64_t epoch) {
  const auto older = std::ranges::count_if(stored.job.leases, [&](const Lease& lease) {
    return lease.is_live(stored.moment) && lease.epoch < epoch;
  });
  return static_cast<std::uint64_t>(older) >= stored.job.pace.writers;
}

}  // namespace orderbase::importer
