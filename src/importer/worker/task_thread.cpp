#include "importer/worker/task_thread.h"

#include <exception>
#include <utility>

namespace orderbase::importer {
namespace {

std::int64_t rejected_rows(const TaskProgress& progress) {
  return static_cast<std::int64_t>(progress.counts.rejected);
}

}  // namespace

TaskThread::TaskThread(const TaskContext& context, const TaskLease& lease, Throttle& throttle)
    : throttle_(&throttle),
      report_{lease.epoch, lease.incarnation, lease.done, {.to = lease.done}},
      thread_(
          [this, &context, lease](const std::stop_token& stop) { work(context, lease, stop); }) {}

TaskThread::~TaskThread() {
  stop();
  thread_.join();
  throttle_->count_unsaved(-rejected_rows(report_.progress) - rejected_rows(unreported_));
}

const ProgressReport& TaskThread::next_report() {
  if (!std::exchange(is_reporting_, true)) {
    const std::scoped_lock lock(mutex_);
    report_.progress.append(std::exchange(unreported_, {}));
    report_.releases_lease = has_ended_;
  }
  return report_;
}

void TaskThread::mark_recorded() {
  throttle_->count_unsaved(-rejected_rows(report_.progress));
  report_.from = report_.progress.to;
  report_.progress = {.to = report_.from};
  is_reporting_ = false;
}

std::optional<Error> TaskThread::failure() {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

bool TaskThread::admit(std::uint64_t orders, const std::stop_token& stop) {
  const std::optional<SteadyClock::time_point> admitted =
      throttle_->admit(orders, paced_from_, stop);
  paced_from_ = admitted.value_or(paced_from_);
  return admitted.has_value();
}

void TaskThread::report(TaskProgress progress) {
  const std::scoped_lock lock(mutex_);
  throttle_->count_unsaved(rejected_rows(progress));
  unreported_.append(std::move(progress));
}

void TaskThread::work(const TaskContext& context, const TaskLease& lease,
                      const std::stop_token& stop) {
  Result<> ran;
  try {
    ran = run_task(context, lease.task, lease.done, *this, stop);
  } catch (const std::exception& failure) {
    ran = Error{ErrorCode::kUnavailable, failure.what()};
  }
  {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    if (!ran && !stop.stop_requested()) failure_ = ran.error();
  }
  throttle_->wake_worker();
}

}  // namespace orderbase::importer
