#include "importer/worker/worker.h"

#include <algorithm>
#include <list>
#include <set>

#include <fmt/format.h>

#include "importer/worker/backoff.h"
#include "importer/worker/task_thread.h"

namespace orderbase::importer {
namespace {

constexpr int kHeartbeatsPerTerm = 20;

// Sends the heartbeats. Each one saves the tasks' progress, renews their leases and takes new
// tasks, in one edit of the job's record.
class Worker {
 public:
  Worker(std::string id, TaskContext context, const JobStore& job_store,
         const WorkerOptions& options)
      : id_(std::move(id)),
        context_(context),
        job_store_(&job_store),
        options_(&options),
        throttle_(options.max_rejects, options.shards) {}

  Result<Job> run() {
    const std::stop_callback on_stop(options_->stop, [this] { throttle_.wake_worker(); });
    while (true) {
      const StoredJob stored = TRY(heartbeat_with_retries());
      if (options_->progress) options_->progress(stored);
      const bool error_is_saved = failure_.has_value();
      check_rejects(stored.job);
      for (TaskThread& task_thread : task_threads_) {
        if (failure_ || stored.job.has_ended() || is_surplus(stored, task_thread.epoch()))
          task_thread.stop();
      }
      if (task_threads_.empty() && stored.job.has_ended() && !has_too_many_rejects(stored.job))
        return stored.job;
      if (task_threads_.empty() && error_is_saved) return *failure_;
      throttle_.wait_for_wakeup(options_->lease_term / kHeartbeatsPerTerm);
    }
  }

 private:
  bool has_too_many_rejects(const Job& job) const {
    return job.counts.rejected > options_->max_rejects;
  }

  void check_rejects(const Job& job) {
    if (failure_ || !has_too_many_rejects(job)) return;
    failure_ = {
        ErrorCode::kTooLarge,
        fmt::format("more than {} rows were rejected. Mend their cause, or raise --max-rejects",
                    options_->max_rejects)};
  }

  Result<StoredJob> heartbeat_with_retries() {
    for (Backoff backoff(options_->retry_for);;) {
      Result<StoredJob> stored = heartbeat();
      if (!stored && stored.error().code == ErrorCode::kNotFound) {
        stored.error().message =
            "the store no longer has this import's job: it was wiped or restored";
      }
      if (stored || !is_transient(stored.error()) || !backoff.wait(options_->stop)) return stored;
    }
  }

  Result<StoredJob> heartbeat() {
    std::vector<const ProgressReport*> reports;
    for (TaskThread& task_thread : task_threads_) {
      reports.push_back(&task_thread.next_report());
      if (!failure_) failure_ = task_thread.failure();
    }
    if (!failure_ && options_->stop.stop_requested())
      failure_ = {ErrorCode::kUnavailable, "interrupted"};

    const SteadyClock::time_point asked = SteadyClock::now();
    const Timestamp term = options_->lease_term.count();
    std::set<std::uint64_t> kept;
    std::vector<TaskLease> taken;
    StoredJob stored =
        TRY(job_store_->edit(id_, [&](StoredJob& now, std::vector<MetaChange>& records) {
          kept.clear();
          for (const ProgressReport* report : reports) {
            if (record_report(*report, term, now, records)) kept.insert(report->epoch);
          }
          taken = take_tasks(now, options_->threads - kept.size());
          if (failure_ && !now.job.has_ended()) now.job.error = failure_->message;
          return Result<>();
        }));

    throttle_.refresh(stored, asked + options_->lease_term * 3 / 4);
    task_threads_.remove_if(
        [&](const TaskThread& task_thread) { return !kept.contains(task_thread.epoch()); });
    for (TaskThread& task_thread : task_threads_) task_thread.mark_recorded();
    for (const TaskLease& lease : taken) task_threads_.emplace_back(context_, lease, throttle_);
    return stored;
  }

  std::vector<TaskLease> take_tasks(StoredJob& stored, std::size_t most) const {
    std::vector<TaskLease> taken;
    while (!failure_ && !has_too_many_rejects(stored.job) && taken.size() < most) {
      std::optional<TaskLease> lease =
          take_task(stored, options_->name, options_->lease_term.count());
      if (!lease) break;
      taken.push_back(*std::move(lease));
    }
    return taken;
  }

  std::string id_;
  TaskContext context_;
  const JobStore* job_store_;
  const WorkerOptions* options_;
  Throttle throttle_;
  std::optional<Error> failure_;
  std::list<TaskThread> task_threads_;
};

}  // namespace

Result<StoredJob> join_or_start_job(const Plan& plan, const JobStore& job_store,
                                    const PaceChange& pace) {
  Job fresh{.file_count = plan.files.size(), .total_rows = plan.rows, .tasks = plan.tasks.size()};
  for (std::size_t i = 0; i < std::min(plan.files.size(), Job::kMaxListedFiles); ++i) {
    fresh.files.push_back(plan.files[i].spec.source.name);
  }
  apply(pace, fresh.pace);
  const StoredJob stored = TRY(job_store.join_or_start(plan.fingerprint, std::move(fresh)));
  return job_store.update(stored.job.id, [&](Job& job) {
    apply(pace, job.pace);
    return Result<>();
  });
}

Result<Job> run_job(const Job& job, const Plan& plan, const JobStore& job_store,
                    OrderWriter& writer, const WorkerOptions& options) {
  const TaskContext context{&plan, &writer, job.started_at, options.retry_for, options.stored_refs};
  Job ended = TRY(Worker(job.id, context, job_store, options).run());
  if (ended.state == JobState::kCancelled || ended.counts.rows == plan.rows) return ended;
  return Error{ErrorCode::kUnavailable,
               fmt::format("{} rows were surveyed and {} imported: a file has changed meanwhile",
                           plan.rows, ended.counts.rows)};
}

}  // namespace orderbase::importer
