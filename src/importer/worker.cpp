#include "importer/worker.h"

#include <algorithm>
#include <list>
#include <set>

#include <fmt/format.h>

#include "importer/backoff.h"
#include "importer/shift.h"

namespace orderbase::importer {
namespace {

constexpr int kCheckInsInATerm = 20;

// Its own thread keeps the books: it records what the shifts have done, renews their leases, and
// starts a shift for each task that it can take.
class Worker {
 public:
  Worker(std::string id, Workplace workplace, const JobBook& book, const WorkOptions& options)
      : id_(std::move(id)),
        workplace_(workplace),
        book_(&book),
        options_(&options),
        gate_(options.max_rejects, options.shards) {}

  Result<Job> run() {
    const std::stop_callback on_stop(options_->stop, [this] { gate_.announce(); });
    while (true) {
      const StoredJob stored = TRY(check_in_patiently());
      if (options_->progress) options_->progress(stored);
      const bool has_told_why = failure_.has_value();
      check_rejects(stored.job);
      for (Shift& shift : shifts_) {
        if (failure_ || stored.job.has_ended() || is_surplus(stored, shift.epoch())) shift.stop();
      }
      if (shifts_.empty() && stored.job.has_ended() && !has_too_many_rejects(stored.job))
        return stored.job;
      if (shifts_.empty() && has_told_why) return *failure_;
      gate_.wait_for_news(options_->lease_term / kCheckInsInATerm);
    }
  }

 private:
  bool has_too_many_rejects(const Job& job) const {
    return job.tally.rejected > options_->max_rejects;
  }

  void check_rejects(const Job& job) {
    if (failure_ || !has_too_many_rejects(job)) return;
    failure_ = {
        ErrorCode::kTooLarge,
        fmt::format("more than {} rows were rejected. Mend their cause, or raise --max-rejects",
                    options_->max_rejects)};
  }

  Result<StoredJob> check_in_patiently() {
    for (Backoff backoff(options_->retry_for);;) {
      Result<StoredJob> stored = check_in();
      if (!stored && stored.error().code == ErrorCode::kNotFound) {
        stored.error().message =
            "the store no longer has this import's job: it was wiped or restored";
      }
      if (stored || !is_transient(stored.error()) || !backoff.wait(options_->stop)) return stored;
    }
  }

  Result<StoredJob> check_in() {
    std::vector<const Report*> reports;
    for (Shift& shift : shifts_) {
      reports.push_back(&shift.next_report());
      if (!failure_) failure_ = shift.failure();
    }
    if (!failure_ && options_->stop.stop_requested())
      failure_ = {ErrorCode::kUnavailable, "interrupted"};

    const SteadyClock::time_point asked = SteadyClock::now();
    const Timestamp term = options_->lease_term.count();
    std::set<std::uint64_t> kept;
    std::vector<Lease> taken;
    StoredJob stored = TRY(book_->edit(id_, [&](StoredJob& now, std::vector<MetaChange>& records) {
      kept.clear();
      for (const Report* report : reports) {
        if (record(*report, term, now, records)) kept.insert(report->epoch);
      }
      taken = take_tasks(now, options_->threads - kept.size());
      if (failure_ && !now.job.has_ended()) now.job.error = failure_->message;
      return Result<>();
    }));

    gate_.follow(stored, asked + options_->lease_term * 3 / 4);
    shifts_.remove_if([&](const Shift& shift) { return !kept.contains(shift.epoch()); });
    for (Shift& shift : shifts_) shift.mark_recorded();
    for (const Lease& lease : taken) shifts_.emplace_back(workplace_, lease, gate_);
    return stored;
  }

  std::vector<Lease> take_tasks(StoredJob& stored, std::size_t most) const {
    std::vector<Lease> taken;
    while (!failure_ && !has_too_many_rejects(stored.job) && taken.size() < most) {
      std::optional<Lease> lease = take_task(stored, options_->name, options_->lease_term.count());
      if (!lease) break;
      taken.push_back(*std::move(lease));
    }
    return taken;
  }

  std::string id_;
  Workplace workplace_;
  const JobBook* book_;
  const WorkOptions* options_;
  Gate gate_;
  std::optional<Error> failure_;
  std::list<Shift> shifts_;
};

}  // namespace

Result<StoredJob> enlist(const Plan& plan, const JobBook& book, const PaceChange& pace) {
  Job fresh{.file_count = plan.files.size(), .total_rows = plan.rows, .tasks = plan.tasks.size()};
  for (std::size_t i = 0; i < std::min(plan.files.size(), Job::kMaxListedFiles); ++i) {
    fresh.files.push_back(plan.files[i].reading.source.name);
  }
  apply(pace, fresh.pace);
  const StoredJob stored = TRY(book.join_or_start(plan.fingerprint, std::move(fresh)));
  return book.steer(stored.job.id, [&](Job& job) {
    apply(pace, job.pace);
    return Result<>();
  });
}

Result<Job> work_on(const Job& job, const Plan& plan, const JobBook& book, OrderWriter& writer,
                    const WorkOptions& options) {
  const Workplace workplace{&plan, &writer, job.started_at, options.retry_for, options.stored_refs};
  Job ended = TRY(Worker(job.id, workplace, book, options).run());
  if (ended.state == State::kCancelled || ended.tally.rows == plan.rows) return ended;
  return Error{ErrorCode::kUnavailable,
               fmt::format("{} rows were surveyed and {} imported: a file has changed meanwhile",
                           plan.rows, ended.tally.rows)};
}

}  // namespace orderbase::importer
