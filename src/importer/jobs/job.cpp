#include "importer/jobs/job.h"

#include <algorithm>

#include <fmt/format.h>

namespace orderbase::importer {
namespace {

Result<> check_not_ended(const Job& job) {
  if (!job.has_ended()) return {};
  return Error{
      ErrorCode::kInvalidTransition,
      fmt::format("import {} is {}", job.id, kStateNames[static_cast<std::size_t>(job.state)])};
}

Result<> move_to(JobState state, Job& job) {
  if (job.state != state) TRY(check_not_ended(job));
  job.state = state;
  return {};
}

}  // namespace

ImportCounts& ImportCounts::operator+=(const ImportCounts& other) {
  rows += other.rows;
  rejected += other.rejected;
  skipped += other.skipped;
  created += other.created;
  exists += other.exists;
  updated += other.updated;
  for (const auto& [symbol, total] : other.totals) totals[symbol] += total;
  for (const auto& [symbol, sum] : other.settled) settled[symbol] += sum;
  return *this;
}

void apply(const PaceChange& change, Pace& pace) {
  for (std::size_t i = 0; i < change.size(); ++i) {
    std::uint64_t& value = pace.*kPaceSettings[i].value;
    value = change[i].value_or(value);
  }
}

std::uint64_t Job::live_leases(const StoreTime& store_time) const {
  return static_cast<std::uint64_t>(std::ranges::count_if(
      leases, [&](const TaskLease& lease) { return lease.is_live(store_time); }));
}

Result<> pause(Job& job) {
  return move_to(JobState::kPaused, job);
}

Result<> resume(Job& job) {
  return move_to(JobState::kRunning, job);
}

Result<> cancel(Job& job) {
  return move_to(JobState::kCancelled, job);
}

Result<> change_pace(Job& job, const PaceChange& change) {
  TRY(check_not_ended(job));
  apply(change, job.pace);
  return {};
}

}  // namespace orderbase::importer
