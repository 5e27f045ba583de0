#include "importer/rehearsal.h"

#include <limits>
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "base/parallel.h"
#include "importer/load.h"
#include "importer/task_runner.h"
#include "orders/validate.h"

namespace orderbase::importer {
namespace {

template <typename T>
void add_first(std::vector<T>& first, const T& one, std::size_t most) {
  if (first.size() < most) first.push_back(one);
}

// Stands in for the store and for the worker, for one task.
class Understudy final : public OrderWriter, public Supervisor {
 public:
  Understudy(const Lifecycle& lifecycle, const Source& source, std::string_view party)
      : lifecycle_(&lifecycle), source_(&source), party_(party) {}

  void write(Batch batch, Done done) override {
    std::vector<Result<Outcome>> outcomes;
    for (const Command& order : batch.commands) {
      const Result<> valid =
          std::visit([this](const auto& asked) { return validate(asked, *lifecycle_); }, order);
      outcomes.push_back(valid ? Result<Outcome>(Outcome{Effect::kCreated}) : valid.error());
      if (valid) add_first(seen_.first_orders, order, Rehearsal::kOrders);
      if (const auto* create = std::get_if<CreateOrder>(&order); valid && create != nullptr)
        post(*create);
    }
    done(std::move(outcomes));
  }

  Allowance allowance() override {
    return {Pace().batch, std::numeric_limits<std::uint64_t>::max()};
  }
  bool admit(std::uint64_t /*orders*/, const std::stop_token& /*stop*/) override { return true; }

  void report(Advance advance) override {
    seen_.tally += advance.tally;
    for (const Reject& reject : advance.rejects) {
      add_first(seen_.first_reasons, fmt::format("{}: {}", source_->name, reject.reason),
                Rehearsal::kReasons);
    }
  }

  Rehearsal take() { return std::move(seen_); }

 private:
  void post(const CreateOrder& order) {
    if (order.seller == party_) seen_.balances[order.symbol] += settled_by(order, *lifecycle_);
    if (order.buyer == party_) seen_.balances[order.symbol] -= settled_by(order, *lifecycle_);
  }

  const Lifecycle* lifecycle_;
  const Source* source_;
  std::string_view party_;
  Rehearsal seen_;
};

void append(Rehearsal& whole, const Rehearsal& part) {
  whole.tally += part.tally;
  for (const auto& [symbol, balance] : part.balances) whole.balances[symbol] += balance;
  for (const auto& order : part.first_orders)
    add_first(whole.first_orders, order, Rehearsal::kOrders);
  for (const auto& reason : part.first_reasons)
    add_first(whole.first_reasons, reason, Rehearsal::kReasons);
}

}  // namespace

Result<Rehearsal> rehearse(const Plan& plan, std::size_t threads, std::string_view party) {
  const Lifecycle& lifecycle = plan.files.front().reading.statuses->lifecycle();
  const Timestamp now = system_time();
  Rehearsal whole;
  std::mutex mutex;
  std::map<std::size_t, Rehearsal> waiting;
  std::size_t appended = 0;
  TRY(in_parallel(plan.tasks.size(), threads, [&](std::size_t task) -> Result<> {
    Understudy understudy(lifecycle, plan.files[plan.tasks[task].file].reading.source, party);
    TRY(run_task({&plan, &understudy, now}, task, 0, understudy, {}));
    const std::scoped_lock lock(mutex);
    waiting.emplace(task, understudy.take());
    for (; waiting.contains(appended); ++appended)
      append(whole, waiting.extract(appended).mapped());
    return {};
  }));
  return whole;
}

}  // namespace orderbase::importer
