#include "importer/task_runner.h"

#include <future>
#include <utility>

#include "importer/load.h"
#include "importer/plan/task_reader.h"

namespace orderbase::importer {
namespace {

class TaskRunner {
 public:
  TaskRunner(const Workplace& workplace, const Task& task, Supervisor& supervisor,
             std::stop_token stop)
      : workplace_(&workplace),
        task_(task),
        reading_(&workplace.plan->files[task.file].reading),
        supervisor_(&supervisor),
        stop_(std::move(stop)) {}

  Result<> run(std::uint64_t from) {
    TaskReader reader = TRY(in_source(TaskReader::open(*workplace_->plan, task_, stop_)));
    for (std::uint64_t done = 0; done < from && !stop_.stop_requested(); ++done)
      TRY(in_source(reader.next()));

    for (bool is_last = false; !is_last && !stop_.stop_requested();) {
      Load load = TRY(in_source(prepare(reader, from)));
      from = load.end();
      is_last = load.ends_task();
      TRY(collect());
      if (!supervisor_->admit(load.orders(), stop_)) break;
      in_flight_ = std::async(std::launch::async, &TaskRunner::store, this, std::move(load));
    }
    return collect();
  }

 private:
  template <typename T>
  Result<T> in_source(Result<T> value) const {
    return in_file(reading_->source, std::move(value));
  }

  Result<Load> prepare(TaskReader& reader, std::uint64_t from) const {
    Load load(*workplace_, workplace_->plan->files[task_.file], from, supervisor_->allowance());
    while (!load.is_full()) {
      const std::optional<Candidate> candidate = TRY(reader.next());
      if (!candidate) {
        load.end_task();
        break;
      }
      load.add(*candidate);
    }
    // The plan holds only for the bytes that were surveyed.
    TRY(reading_->source.check_unchanged());
    return load;
  }

  Result<> store(Load load) const {
    supervisor_->report(TRY(std::move(load).store(stop_)));
    return {};
  }

  Result<> collect() { return in_flight_.valid() ? in_flight_.get() : Result<>(); }

  const Workplace* workplace_;
  Task task_;
  const Reading* reading_;
  Supervisor* supervisor_;
  std::stop_token stop_;
  std::future<Result<>> in_flight_;  // last, because destroying it waits for the write
};

}  // namespace

Result<> run_task(const Workplace& workplace, std::size_t task, std::uint64_t from,
                  Supervisor& supervisor, const std::stop_token& stop) {
  return TaskRunner(workplace, workplace.plan->tasks[task], supervisor, stop).run(from);
}

}  // namespace orderbase::importer
