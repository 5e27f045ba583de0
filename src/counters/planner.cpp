#include "counters/planner.h"

#include <algorithm>

#include <fmt/core.h>

namespace orderbase::counters {
namespace {

constexpr int kDefaultPoints = 60;
// Slack for a caller that computed `from` just before its request.
constexpr Timestamp kGrace = kMinute;
// Allows for slow queries, and for servers whose clocks differ.
constexpr Timestamp kCleaningLag = 15 * kMinute;

Tier tier_of(Step step) {
  return std::min(static_cast<Tier>(step), kQuarterHours);
}

Timestamp retention_of(Tier tier, const Retention& retention) {
  if (tier < kQuarterHours) return retention.of(static_cast<Step>(tier));
  // The day that the retention ends in is kept whole, in every zone.
  return std::max({retention.of(Step::k1h), retention.of(Step::k5h), retention.of(Step::k1d)}) +
         kDay + 2 * kHour;
}

// These two are wrong for times before 1970.
Timestamp round_down(Timestamp time, Timestamp width) {
  return time / width * width;
}

Timestamp round_up(Timestamp time, Timestamp width) {
  return round_down(time + width - 1, width);
}

Timestamp start_of_bucket(Timestamp time, Step step, const TimeZone& zone, int buckets_later = 0) {
  if (step == Step::k1d) return zone.start_of_day(time, buckets_later);
  return round_down(time, info_of(step).width) + buckets_later * info_of(step).width;
}

// Returns the boundaries of the points, or nothing if there are more than kMaxBuckets.
std::optional<std::vector<Timestamp>> edges_of(Timestamp from, Timestamp to, Step step,
                                               const TimeZone& zone) {
  std::vector<Timestamp> edges{start_of_bucket(from, step, zone)};
  while (from < to && edges.back() < to) {
    if (edges.size() > kMaxBuckets) return std::nullopt;
    edges.push_back(start_of_bucket(edges.back(), step, zone, 1));
  }
  return edges;
}

Result<> check_order(const Period& period) {
  if (!period.from || !period.to || *period.from <= *period.to) return {};
  return invalid_parameter("to", "must not be before from");
}

}  // namespace

Floors floors_at(Timestamp now, const Retention& retention) {
  Floors floors{};
  for (Tier tier = 0; tier < kAllTime; ++tier) {
    const Timestamp oldest = now - retention_of(tier, retention) - kCleaningLag;
    floors[tier] = std::max<Timestamp>(oldest, 0) / kTierWidths[tier];
  }
  return floors;
}

Result<SeriesPlan> QueryPlanner::plan(const SeriesQuery& query) const {
  const StepInfo& step = info_of(query.step);
  TRY(check_order({query.from, query.to}));
  const Timestamp to = query.to.value_or(now_ + 1);
  const Timestamp from = query.from.value_or(
      std::min(to - 1, std::max(start_of_bucket(to - 1, step.step, query.zone, 1 - kDefaultPoints),
                                start_of_bucket(kept_from(step.step), step.step, query.zone, 1))));
  if (!reaches(step.step, from, query.zone)) {
    return invalid_parameter(
        query.from ? "from" : "to",
        fmt::format("is before {}, and step {} is kept no further back; {}",
                    format_time(kept_from(step.step)), step.name, advice(query, from, to)));
  }
  std::optional<std::vector<Timestamp>> edges = edges_of(from, to, step.step, query.zone);
  if (!edges) {
    return invalid_parameter("step", fmt::format("{} gives more than {} buckets in this range; {}",
                                                 step.name, kMaxBuckets, advice(query, from, to)));
  }
  for (const Tier tier : {kUtcDays, tier_of(step.step)}) {
    const Timestamp width = kTierWidths[tier];
    if (std::ranges::any_of(*edges, [width](Timestamp edge) { return edge % width != 0; }))
      continue;
    const BucketRange range{tier, edges->front() / width, edges->back() / width};
    return SeriesPlan{*std::move(edges), range};
  }
  return invalid_parameter(
      "tz", fmt::format("{} has a day in this range that does not start on a quarter of an hour "
                        "in UTC, and days are counted by those",
                        query.zone.name()));
}

Result<TopPlan> QueryPlanner::plan(const Period& period, const Extent& extent) const {
  TRY(check_order(period));
  TopPlan plan{period};
  const bool cuts_start = period.from && *period.from > extent.earliest;
  const bool cuts_end = period.to && *period.to <= extent.latest;
  if (!cuts_start && !cuts_end) return TopPlan{period, {kAllTimeRange}};
  if (period.from == period.to || (cuts_start && *period.from > extent.latest) ||
      (cuts_end && *period.to <= extent.earliest)) {
    return plan;
  }

  Timestamp from = round_down(extent.earliest, kDay);
  Timestamp to = round_up(extent.latest + 1, kDay);
  if (cuts_start) plan.period.from = from = round_down(*period.from, finest_width_at(*period.from));
  if (cuts_end) plan.period.to = to = round_up(*period.to, finest_width_at(*period.to));
  if (round_down(from, kDay) < kept_from(kUtcDays)) {
    return invalid_parameter(
        "from", fmt::format("must be given, and be {} or later: the counter has older increments, "
                            "which only its totals keep. Without from and to, top is for all time",
                            format_time(round_up(kept_from(kUtcDays), kDay))));
  }
  cover(from, to, kUtcDays, plan.ranges);
  return plan;
}

Timestamp QueryPlanner::kept_from(Step step) const {
  const Tier tier = tier_of(step);
  return std::max(now_ - retention_.of(step), floors_[tier] * kTierWidths[tier]);
}

Timestamp QueryPlanner::kept_from(Tier tier) const {
  return std::max(now_ - retention_of(tier, retention_) - kGrace,
                  floors_[tier] * kTierWidths[tier]);
}

bool QueryPlanner::reaches(Step step, Timestamp from, const TimeZone& zone) const {
  const Tier tier = tier_of(step);
  return from >= std::max<Timestamp>(now_ - retention_.of(step) - kGrace, 0) &&
         start_of_bucket(from, step, zone) >= floors_[tier] * kTierWidths[tier];
}

std::string QueryPlanner::advice(const SeriesQuery& query, Timestamp from, Timestamp to) const {
  auto coarser_first = kSteps;
  std::ranges::rotate(coarser_first, coarser_first.begin() + static_cast<int>(query.step));
  for (const StepInfo& other : coarser_first) {
    if (reaches(other.step, from, query.zone) && edges_of(from, to, other.step, query.zone))
      return fmt::format("step {} would do", other.name);
  }
  return fmt::format("no step covers all of it, and 1d is kept from {}",
                     format_time(kept_from(Step::k1d)));
}

// A finer tier is usable only if it is kept back to the start of the coarser bucket around `time`.
Timestamp QueryPlanner::finest_width_at(Timestamp time) const {
  Timestamp width = kDay;
  for (Tier tier = kUtcDays; tier-- > 0;) {
    if (round_down(time, width) >= kept_from(tier)) width = kTierWidths[tier];
  }
  return width;
}

// Covers the middle of the period with whole buckets of `tier`, and both ends with finer tiers.
void QueryPlanner::cover(Timestamp from, Timestamp to, Tier tier,
                         std::vector<BucketRange>& ranges) const {
  if (from >= to) return;
  const Timestamp width = kTierWidths.at(tier);
  const Timestamp first = round_up(std::max(from, kept_from(tier)), width);
  const Timestamp end = round_down(to, width);
  if (first >= end) return cover(from, to, tier - 1, ranges);
  ranges.push_back({tier, first / width, end / width});
  cover(from, first, tier - 1, ranges);
  cover(end, to, tier - 1, ranges);
}

}  // namespace orderbase::counters
