#include "importer/worker/throttle.h"

#include <algorithm>

namespace orderbase::importer {
namespace {

// The reasons for unsaved rejects must fit into one request.
constexpr std::int64_t kMaxUnsavedRejects = 2'000;
constexpr std::size_t kMaxBytesFactor = 4;

}  // namespace

void Throttle::refresh(const StoredJob& stored, SteadyClock::time_point leased_until) {
  const std::scoped_lock lock(mutex_);
  const Job& job = stored.job;
  const std::uint64_t writers = std::max<std::uint64_t>(1, job.live_leases(stored.store_time));
  is_running_ = job.state == JobState::kRunning;
  rate_of_a_task_ = static_cast<double>(job.pace.rate) / static_cast<double>(writers);
  batch_ = std::min<std::uint64_t>(job.pace.batch * shards_, kMaxBatchOrders);
  // At a low rate, batches of a quarter of a second keep the flow even.
  if (job.pace.rate > 0) batch_ = std::clamp<std::uint64_t>(job.pace.rate / writers / 4, 1, batch_);
  leased_until_ = leased_until;
  saved_rejects_ = job.counts.rejected;
  ++changes_;
  changed_.notify_all();
}

TaskControl::BatchLimits Throttle::batch_limits() {
  const std::scoped_lock lock(mutex_);
  TaskControl::BatchLimits batch_limits{
      batch_, max_rejected_rows_ - std::min(max_rejected_rows_, rejected_rows())};
  batch_limits.bytes *= std::min(shards_, kMaxBytesFactor);
  return batch_limits;
}

std::optional<SteadyClock::time_point> Throttle::admit(std::uint64_t orders,
                                                       SteadyClock::time_point since,
                                                       const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kMostToCatchUp(100);
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const SteadyClock::time_point now = SteadyClock::now();
    const std::chrono::duration<double> cost(
        rate_of_a_task_ > 0 ? static_cast<double>(orders) / rate_of_a_task_ : 0);
    const auto due = since + std::chrono::duration_cast<SteadyClock::duration>(cost);
    if (may_write(now) && now >= due) return std::max(due, now - kMostToCatchUp);
    changed_.wait_until(lock, stop, now < due ? due : now + std::chrono::hours(1),
                        [&, seen = changes_] { return changes_ != seen; });
  }
  return std::nullopt;
}

void Throttle::count_unsaved(std::int64_t rejected_rows) {
  const std::scoped_lock lock(mutex_);
  unsaved_rejects_ += rejected_rows;
  if (rejected_rows > 0 && !may_write(SteadyClock::now())) has_wakeup_ = true;
  ++changes_;
  changed_.notify_all();
}

void Throttle::wake_worker() {
  const std::scoped_lock lock(mutex_);
  has_wakeup_ = true;
  changed_.notify_all();
}

void Throttle::wait_for_wakeup(std::chrono::milliseconds longest) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, longest, [&] { return has_wakeup_; });
  has_wakeup_ = false;
}

bool Throttle::may_write(SteadyClock::time_point now) const {
  return is_running_ && now < leased_until_ && unsaved_rejects_ < kMaxUnsavedRejects &&
         rejected_rows() <= max_rejected_rows_;
}

std::uint64_t Throttle::rejected_rows() const {
  return saved_rejects_ + static_cast<std::uint64_t>(unsaved_rejects_);
}

}  // namespace orderbase::importer
