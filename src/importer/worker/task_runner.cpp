#include "importer/worker/task_runner.h"

#include <future>
#include <utility>

#include "importer/plan/task_reader.h"
#include "importer/worker/import_batch.h"

namespace orderbase::importer {
namespace {

class TaskRunner {
 public:
  TaskRunner(const TaskContext& context, const Task& task, TaskControl& control,
             std::stop_token stop)
      : context_(&context),
        task_(task),
        spec_(&context.plan->files[task.file].spec),
        control_(&control),
        stop_(std::move(stop)) {}

  Result<> run(std::uint64_t from) {
    TaskReader reader = TRY(in_source(TaskReader::open(*context_->plan, task_, stop_)));
    for (std::uint64_t done = 0; done < from && !stop_.stop_requested(); ++done)
      TRY(in_source(reader.next()));

    for (bool is_last = false; !is_last && !stop_.stop_requested();) {
      ImportBatch batch = TRY(in_source(prepare(reader, from)));
      from = batch.end();
      is_last = batch.ends_task();
      TRY(wait_for_write());
      if (!control_->admit(batch.orders(), stop_)) break;
      in_flight_ = std::async(std::launch::async, &TaskRunner::store, this, std::move(batch));
    }
    return wait_for_write();
  }

 private:
  template <typename T>
  Result<T> in_source(Result<T> value) const {
    return in_file(spec_->source, std::move(value));
  }

  Result<ImportBatch> prepare(TaskReader& reader, std::uint64_t from) const {
    ImportBatch batch(*context_, context_->plan->files[task_.file], from, control_->batch_limits());
    while (!batch.is_full()) {
      const std::optional<RowSet> row_set = TRY(reader.next());
      if (!row_set) {
        batch.end_task();
        break;
      }
      batch.add(*row_set);
    }
    // The plan is valid only for the bytes that were surveyed.
    TRY(spec_->source.check_unchanged());
    return batch;
  }

  Result<> store(ImportBatch batch) const {
    control_->report(TRY(std::move(batch).store(stop_)));
    return {};
  }

  Result<> wait_for_write() { return in_flight_.valid() ? in_flight_.get() : Result<>(); }

  const TaskContext* context_;
  Task task_;
  const ReadSpec* spec_;
  TaskControl* control_;
  std::stop_token stop_;
  std::future<Result<>> in_flight_;  // last, because its destructor waits for the write
};

}  // namespace

Result<> run_task(const TaskContext& context, std::size_t task, std::uint64_t from,
                  TaskControl& control, const std::stop_token& stop) {
  return TaskRunner(context, context.plan->tasks[task], control, stop).run(from);
}

}  // namespace orderbase::importer
