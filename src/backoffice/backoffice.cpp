#include "backoffice/backoffice.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "backoffice/copy_folder.h"
#include "backoffice/follower.h"
#include "backoffice/snapshot.h"

namespace orderbase::backoffice {
namespace {

// Without a start, a query reaches past the window only if there have been orders before it.
Result<> check_retained(const Filter& filter, const CopyState& state) {
  const std::optional<Timestamp> from = filter.created.from;
  const bool reaches_past =
      from ? std::max<Timestamp>(*from, 0) < state.kept_from : state.has_dropped;
  if (!reaches_past) return {};
  return invalid_parameter(
      "from", fmt::format("must be {} or later: the back office keeps no older orders. "
                          "`orderbase export` reads them all",
                          format_time(state.kept_from)));
}

class FollowingOffice final : public BackOffice {
 public:
  FollowingOffice(OrderSource& source, Options options)
      : source_(source), options_(std::move(options)), folder_(options_) {}

  Result<> start() {
    TRY(folder_.open());
    follower_.emplace(source_, folder_, options_);
    return {};
  }

  Result<Answer<OrderPage>> search(const SearchQuery& query, const std::stop_token& stop) override {
    return ask<OrderPage>(stop, [&](const Snapshot& snapshot) -> Result<OrderPage> {
      TRY(check_retained(query.filter, snapshot.state));
      OrderPage page = search_page(snapshot, query);
      if (!query.with_total) return page;
      const bool is_whole = !query.after && query.skip == 0 && !page.has_more;
      page.total = is_whole ? page.orders.size() : count_matches(snapshot, query.filter);
      return page;
    });
  }

  Result<Answer<std::vector<ReportRow>>> report(const ReportQuery& query,
                                                const std::stop_token& stop) override {
    using Rows = std::vector<ReportRow>;
    return ask<Rows>(stop, [&](const Snapshot& snapshot) -> Result<Rows> {
      TRY(check_retained(query.filter, snapshot.state));
      return make_report(snapshot, query);
    });
  }

  Result<Answer<Status>> status() override {
    return ask<Status>({}, [this](const Snapshot& snapshot) -> Result<Status> {
      const Timestamp from = snapshot.state.kept_from;
      std::optional<std::string> problem = follower_->status().problem;
      if (const auto& damaged = snapshot.state.damaged; !problem && !damaged.empty()) {
        problem = fmt::format("order {} is damaged in the store; run `orderbase verify --repair`",
                              *damaged.begin());
      }
      return Status{.orders = snapshot.state.orders,
                    .disk_bytes = folder_.disk_bytes(),
                    .retained_from = from > 0 ? std::optional(from) : std::nullopt,
                    .problem = std::move(problem)};
    });
  }

 private:
  template <typename T, typename Read>
  Result<Answer<T>> ask(const std::stop_token& stop, const Read& read) {
    const auto deadline = std::chrono::steady_clock::now() + options_.deadline;
    std::function<bool()> should_stop;
    CopyFolder::ReadTransaction transaction(folder_);
    should_stop = [&] {
      return stop.stop_requested() || transaction.is_outdated() ||
             std::chrono::steady_clock::now() >= deadline;
    };
    try {
      const Snapshot snapshot{transaction.db(), CopyState::read(transaction.db()),
                              options_.memory_bytes / 2 / kQueriesAtOnce};
      Freshness freshness = freshness_of(snapshot.state, stop);
      freshness.complete_at = snapshot.state.current_at;
      freshness.damaged = snapshot.state.damaged.size();
      freshness.generation = transaction.generation();
      transaction.db().interrupt_when(&should_stop);
      return Answer<T>{TRY(read(snapshot)), freshness};
    } catch (const std::exception& failure) {
      if (is_damage(failure)) follower_->request_rebuild(failure.what());
      return Error{ErrorCode::kUnavailable, explain(failure, stop, transaction)};
    }
  }

  std::string explain(const std::exception& failure, const std::stop_token& stop,
                      const CopyFolder::ReadTransaction& transaction) const {
    if (is_damage(failure) || transaction.is_outdated())
      return "the back office's copy is being built again; try again";
    if (stop.stop_requested()) return "the query was cancelled";
    const auto* refusal = dynamic_cast<const sql::Failure*>(&failure);
    if (refusal == nullptr || !refusal->is_interrupt())
      return fmt::format("cannot read {}: {}", folder_.file().string(), failure.what());
    return fmt::format(
        "the query passed its deadline of {:g} s; narrow it, or raise --backoffice-deadline",
        std::chrono::duration<double>(options_.deadline).count());
  }

  // Only the feed can show that nothing is missing. While it is failing, it is not asked.
  Freshness freshness_of(const CopyState& state, const std::stop_token& stop) const {
    const FeedStatus feed = follower_->status();
    Timestamp since = std::max(state.current_at, feed.complete_at);
    if (!feed.problem) {
      const Result<ChangePage> next = source_.await_changes(state.cursor, 1, {}, stop);
      if (next && next->is_empty()) return {.caught_up = true};
      if (next && feed.is_waiting) return {};  // the change has only just arrived
      // A copy that has never been complete is as old as the order that it has reached.
      if (next && since == 0 && !next->orders.empty())
        since = std::max<Timestamp>(next->orders.front().updated_at(), 1);
    }
    return {.lag_ms = std::max<Timestamp>(options_.clock() - (since > 0 ? since : opened_at_), 0)};
  }

  OrderSource& source_;
  Options options_;
  Timestamp opened_at_ = options_.clock();
  CopyFolder folder_;
  std::optional<Follower> follower_;
};

}  // namespace

Result<std::unique_ptr<BackOffice>> BackOffice::open(OrderSource& source, Options options) {
  auto office = std::make_unique<FollowingOffice>(source, std::move(options));
  TRY(office->start());
  return office;
}

}  // namespace orderbase::backoffice
