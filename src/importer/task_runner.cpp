#include "importer/task_runner.h"

#include <algorithm>
#include <future>
#include <span>
#include <utility>

#include "importer/backoff.h"
#include "importer/plan/fold.h"
#include "importer/plan/task_reader.h"

namespace orderbase::importer {
namespace {

// With one more order, and JSON's escapes, this still fits the smallest server's request limit.
constexpr std::size_t kMaxBatchBytes = std::size_t{1} << 20;
// These keep progress moving where few rows make orders.
constexpr std::size_t kMaxBatchRejects = 500;
constexpr std::uint64_t kMaxBatchRows = 50'000;

// About the size of its JSON.
std::size_t estimated_bytes(const CreateOrder& order) {
  constexpr std::size_t kBytesAnOrder = 256;
  constexpr std::size_t kBytesAnItem = 48;
  const std::size_t items =
      order.items ? order.items->packed_bytes() + order.items->size() * kBytesAnItem : 0;
  return kBytesAnOrder + items + (order.detail ? order.detail->size() : 0);
}

// Consecutive candidates, which are settled together.
class Load {
 public:
  explicit Load(std::uint64_t from) : advance_{.to = from} {}

  void add(const Candidate& candidate, const Reading& reading, Timestamp job_start) {
    const Origin origin{advance_.to++, candidate.rows.front().line(), candidate.rows.size()};
    advance_.tally.rows += origin.rows;
    if (candidate.fate == Candidate::Fate::kSkipped) {
      advance_.tally.skipped += origin.rows;
    } else if (candidate.fate == Candidate::Fate::kRejected) {
      reject(origin, candidate.reason);
    } else if (Result<CreateOrder> order = fold(candidate, reading, job_start)) {
      bytes_ += estimated_bytes(*order);
      entries_.push_back({origin, *std::move(order)});
    } else {
      reject(origin, order.error().message);
    }
  }

  void end_task() { advance_.is_last = true; }

  bool ends_task() const { return advance_.is_last; }
  std::uint64_t end() const { return advance_.to; }
  std::size_t orders() const { return entries_.size(); }
  bool is_full(const Supervisor::Allowance& allowance) const {
    return orders() >= allowance.orders || advance_.tally.rejected > allowance.rejected_rows ||
           bytes_ >= kMaxBatchBytes || advance_.rejects.size() >= kMaxBatchRejects ||
           advance_.tally.rows >= kMaxBatchRows;
  }

  // Sending an order again is safe: each has a ref.
  Result<Advance> store(const Workplace& workplace, const std::stop_token& stop) && {
    for (Backoff backoff(workplace.retry_for); !entries_.empty();) {
      const Result<> sent = send(entries_, *workplace.writer);
      std::erase_if(entries_, [](const Entry& entry) { return entry.is_settled; });
      if (!sent && (!is_transient(sent.error()) || !backoff.wait(stop))) return sent.error();
    }
    std::ranges::sort(advance_.rejects, {}, &Reject::candidate);
    return std::move(advance_);
  }

 private:
  struct Origin {
    std::uint64_t candidate;
    std::uint64_t line;
    std::uint64_t rows;
  };

  struct Entry {
    Origin origin;
    CreateOrder order;
    bool is_settled = false;
  };

  Result<> send(std::span<Entry> entries, OrderWriter& writer) {
    Batch batch;
    batch.commands.reserve(entries.size());
    for (const Entry& entry : entries) batch.commands.emplace_back(entry.order);
    const BatchResult outcomes = writer.write_and_wait(std::move(batch));
    if (!outcomes && outcomes.error().code == ErrorCode::kTooLarge) {
      if (entries.size() == 1) return settle(entries.front(), outcomes.error());
      TRY(send(entries.first(entries.size() / 2), writer));
      return send(entries.subspan(entries.size() / 2), writer);
    }
    if (!outcomes) return outcomes.error();
    Result<> all;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (Result<> one = settle(entries[i], (*outcomes)[i]); !one) all = std::move(one);
    }
    return all;
  }

  Result<> settle(Entry& entry, const Result<Outcome>& outcome) {
    if (!outcome && is_transient(outcome.error())) return outcome.error();
    entry.is_settled = true;
    if (!outcome) {
      reject(entry.origin, error_at(entry.origin.line, outcome.error().message).message);
      return {};
    }
    Tally& tally = advance_.tally;
    tally.created += outcome->effect == Effect::kCreated ? 1 : 0;
    tally.exists += outcome->effect == Effect::kUnchanged ? 1 : 0;
    tally.updated += outcome->effect == Effect::kUpdated ? 1 : 0;
    tally.totals[entry.order.symbol] += entry.order.amount;
    return {};
  }

  void reject(const Origin& origin, std::string reason) {
    advance_.tally.rejected += origin.rows;
    advance_.rejects.push_back({origin.candidate, std::move(reason)});
  }

  Advance advance_;
  std::vector<Entry> entries_;
  std::size_t bytes_ = 0;
};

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
    Load load(from);
    for (const Supervisor::Allowance allowance = supervisor_->allowance();
         !load.is_full(allowance);) {
      const std::optional<Candidate> candidate = TRY(reader.next());
      if (!candidate) {
        load.end_task();
        break;
      }
      load.add(*candidate, *reading_, workplace_->job_start);
    }
    // The plan holds only for the bytes that were surveyed.
    TRY(reading_->source.check_unchanged());
    return load;
  }

  Result<> store(Load load) const {
    supervisor_->report(TRY(std::move(load).store(*workplace_, stop_)));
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
