#include "importer/dry_run.h"

#include <limits>
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "base/threads.h"
#include "importer/worker/import_batch.h"
#include "importer/worker/task_runner.h"
#include "orders/validate.h"

namespace orderbase::importer {
namespace {

template <typename T>
void add_first(std::vector<T>& first, const T& one, std::size_t most) {
  if (first.size() < most) first.push_back(one);
}

// Replaces the store and the worker for one task. It validates and counts orders, and stores none.
class DryRunSink final : public OrderWriter, public TaskControl {
 public:
  DryRunSink(const Lifecycle& lifecycle, const Source& source, std::string_view party)
      : lifecycle_(&lifecycle), source_(&source), party_(party) {}

  void write(Batch batch, Done done) override {
    std::vector<Result<Outcome>> outcomes;
    for (const Command& order : batch.commands) {
      const Result<> valid =
          std::visit([this](const auto& asked) { return validate(asked, *lifecycle_); }, order);
      outcomes.push_back(valid ? Result<Outcome>(Outcome{Effect::kCreated}) : valid.error());
      if (valid) add_first(seen_.first_orders, order, DryRunResult::kOrders);
      if (const auto* create = std::get_if<CreateOrder>(&order); valid && create != nullptr)
        post(*create);
    }
    done(std::move(outcomes));
  }

  BatchLimits batch_limits() override {
    return {Pace().batch, std::numeric_limits<std::uint64_t>::max()};
  }
  bool admit(std::uint64_t /*orders*/, const std::stop_token& /*stop*/) override { return true; }

  void report(TaskProgress progress) override {
    seen_.counts += progress.counts;
    for (const Reject& reject : progress.rejects) {
      add_first(seen_.first_reasons, fmt::format("{}: {}", source_->name, reject.reason),
                DryRunResult::kReasons);
    }
  }

  DryRunResult take() { return std::move(seen_); }

 private:
  void post(const CreateOrder& order) {
    if (order.seller == party_) seen_.balances[order.symbol] += settled_by(order, *lifecycle_);
    if (order.buyer == party_) seen_.balances[order.symbol] -= settled_by(order, *lifecycle_);
  }

  const Lifecycle* lifecycle_;
  const Source* source_;
  std::string_view party_;
  DryRunResult seen_;
};

void append(DryRunResult& whole, const DryRunResult& part) {
  whole.counts += part.counts;
  for (const auto& [symbol, balance] : part.balances) whole.balances[symbol] += balance;
  for (const auto& order : part.first_orders)
    add_first(whole.first_orders, order, DryRunResult::kOrders);
  for (const auto& reason : part.first_reasons)
    add_first(whole.first_reasons, reason, DryRunResult::kReasons);
}

}  // namespace

Result<DryRunResult> dry_run(const Plan& plan, std::size_t threads, std::string_view party) {
  const Lifecycle& lifecycle = plan.files.front().spec.statuses->lifecycle();
  const Timestamp now = system_time();
  DryRunResult whole;
  std::mutex mutex;
  std::map<std::size_t, DryRunResult> waiting;
  std::size_t appended = 0;
  TRY(in_parallel(plan.tasks.size(), threads, [&](std::size_t task) -> Result<> {
    DryRunSink sink(lifecycle, plan.files[plan.tasks[task].file].spec.source, party);
    TRY(run_task({&plan, &sink, now}, task, 0, sink, {}));
    const std::scoped_lock lock(mutex);
    waiting.emplace(task, sink.take());
    for (; waiting.contains(appended); ++appended)
      append(whole, waiting.extract(appended).mapped());
    return {};
  }));
  return whole;
}

}  // namespace orderbase::importer
