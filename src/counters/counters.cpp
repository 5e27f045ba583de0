#include "counters/counters.h"

#include <algorithm>
#include <future>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "base/log.h"
#include "base/threads.h"
#include "counters/planner.h"

namespace orderbase::counters {
namespace {

Result<> check_times(const std::vector<Increment>& increments, Timestamp now) {
  for (std::size_t i = 0; i < increments.size(); ++i) {
    const Timestamp at = increments[i].at.value_or(now);
    if (at >= 0 && at <= now + kFurthestAhead) continue;
    return invalid_parameter(fmt::format("increments[{}].at", i),
                             "must be from 1970 on, and at most ten years ahead");
  }
  return {};
}

// Each stored value is in range, but with negative increments a sum of some may not be.
Result<std::int64_t> narrow(Int128 sum) {
  if (is_in_range(sum)) return static_cast<std::int64_t>(sum);
  return Error{ErrorCode::kInvalidParameter,
               fmt::format("a sum is out of the range ±{}; ask for shorter periods", kMaxValue)};
}

// Keeps the `limit` members with the greatest sums, however many it is given.
class TopMembers {
 public:
  explicit TopMembers(std::size_t limit) : limit_(limit) {}

  void consider(std::string_view member, Int128 sum) {
    if (sum == 0 || (best_.size() == limit_ && -sum > best_.rbegin()->first)) return;
    best_.emplace(-sum, member);
    if (best_.size() > limit_) best_.erase(std::prev(best_.end()));
  }

  Result<std::vector<TopMember>> members() const {
    std::vector<TopMember> ranked;
    for (const auto& [negated, member] : best_) {
      const std::int64_t value = TRY(narrow(-negated));
      const bool is_tie = !ranked.empty() && ranked.back().value == value;
      ranked.push_back({member, value, is_tie ? ranked.back().rank : ranked.size() + 1});
    }
    return ranked;
  }

 private:
  std::size_t limit_;
  std::set<std::pair<Int128, std::string>> best_;  // by the negated sum
};

Result<ChangeMembers> copy_of(BoardPage page, const SnapshotRequest& request) {
  ChangeMembers copy{.board = request.name, .board_must_be_new = true};
  std::size_t fields = 0;
  for (RankedMember& member : page.members) {
    MemberChange& change = copy.members.emplace_back(MemberChange{std::move(member.member)});
    for (auto& [field, value] : member.fields)
      change.fields.push_back({FieldChange::Kind::kSet, field, std::move(value)});
    fields += change.fields.size();
  }
  const std::uint64_t wanted = std::min(request.limit.value_or(page.total), page.total);
  if (copy.members.size() == wanted && fields <= kMaxBoardFields) return copy;
  return Error{ErrorCode::kTooLarge,
               fmt::format("a snapshot takes at most {} members, {} fields and {} MiB; give a "
                           "limit that fits",
                           kMaxMembers, kMaxBoardFields, kMaxBoardBytes >> 20),
               "limit"};
}

}  // namespace

Counters::Counters(std::unique_ptr<Engine> engine, Options options)
    : engine_(std::move(engine)), options_(std::move(options)) {
  if (const auto interval = options_.cleaning_interval) {
    cleaner_ = std::jthread(
        [this, interval](const std::stop_token& stop) { clean_periodically(*interval, stop); });
  }
}

void Counters::write(Write write, Engine::Done done) {
  const Timestamp now = options_.clock();
  if (const auto* add = std::get_if<AddIncrements>(&write)) {
    if (const Result<> timely = check_times(add->increments, now); !timely)
      return done(timely.error());
  }
  engine_->write(std::move(write), now, std::move(done));
}

Result<Outcome> Counters::write_and_wait(Write write) {
  const auto outcome = std::make_shared<std::promise<Result<Outcome>>>();
  std::future<Result<Outcome>> answered = outcome->get_future();
  this->write(std::move(write),
              [outcome](Result<Outcome> result) { outcome->set_value(std::move(result)); });
  return answered.get();
}

Result<std::vector<std::string>> Counters::names(Collection collection, std::string_view after,
                                                 std::size_t limit) {
  return engine_->names(collection, after, limit);
}

Result<std::int64_t> Counters::total(std::string_view name, std::string_view member) {
  const std::vector<Bucket> buckets = TRY(engine_->buckets(name, member, kAllTimeRange));
  return buckets.empty() ? 0 : buckets.front().value;
}

Result<std::vector<Point>> Counters::series(const SeriesQuery& query) {
  const QueryPlanner planner(options_.clock(), options_.retention, TRY(engine_->floors()));
  const auto [edges, range] = TRY(planner.plan(query));
  const std::vector<Bucket> buckets = TRY(engine_->buckets(query.name, query.member, range));
  std::vector<Int128> sums(edges.size() - 1);
  for (const auto& [number, value] : buckets) {
    const auto end = std::ranges::upper_bound(edges, number * kTierWidths[range.tier]);
    sums.at(end - edges.begin() - 1) += value;
  }
  std::vector<Point> points;
  for (std::size_t i = 0; i < sums.size(); ++i) points.push_back({edges[i], TRY(narrow(sums[i]))});
  return points;
}

Result<Top> Counters::top(std::string_view name, const Period& period, std::size_t limit) {
  const QueryPlanner planner(options_.clock(), options_.retention, TRY(engine_->floors()));
  const Extent extent = TRY(engine_->extent(name)).value_or(Extent());
  const TopPlan plan = TRY(planner.plan(period, extent));
  TopMembers best(limit);
  TRY(engine_->visit_members(
      name, plan.ranges, [&](std::string_view member, Int128 sum) { best.consider(member, sum); }));
  std::vector<TopMember> members = TRY(best.members());
  return Top{plan.period, std::move(members)};
}

Result<BoardPage> Counters::page(const BoardQuery& query) {
  return engine_->page(query);
}

Result<RankedMember> Counters::member(std::string_view board, std::string_view member,
                                      const Sorting& sorting) {
  std::optional<RankedMember> found = TRY(engine_->member(board, member, sorting));
  if (found) return *std::move(found);
  return Error{ErrorCode::kNotFound,
               fmt::format("the board {} has no member {}", excerpt(board), excerpt(member))};
}

Result<std::size_t> Counters::snapshot(std::string_view board, const SnapshotRequest& request) {
  BoardPage first =
      TRY(page({std::string(board), request.sorting, 0, request.limit.value_or(kMaxMembers)}));
  if (first.total == 0)
    return Error{ErrorCode::kNotFound, fmt::format("there is no board {}", excerpt(board))};
  ChangeMembers copy = TRY(copy_of(std::move(first), request));
  const std::size_t members = copy.members.size();
  TRY(write_and_wait(std::move(copy)));
  return members;
}

Result<> Counters::clean(const std::stop_token& stop) {
  const Timestamp now = options_.clock();
  return engine_->clean(floors_at(now, options_.retention), now, stop);
}

void Counters::clean_periodically(std::chrono::milliseconds interval, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (const Result<> cleaned = clean(stop); !cleaned)
      log_warning("old counts were not cleaned away: " + cleaned.error().message);
    pause_for(interval, stop);
  }
}

}  // namespace orderbase::counters
