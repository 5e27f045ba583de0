#include "backoffice/rollup_plan.h"

#include <algorithm>
#include <cstdlib>

namespace orderbase::backoffice {
namespace {

const Rollup* rollup_for(const ReportQuery& query) {
  const Filter& filter = query.filter;
  std::vector<Dimension> needed = query.dimensions;
  // By SKU a rollup has the amounts of lines, not of the orders that have them.
  const bool by_sku = std::ranges::count(needed, Dimension::kSku) > 0;
  if (filter.party || filter.ref || filter.tag || filter.min_amount || filter.max_amount ||
      !filter.text.empty() || (filter.sku && !by_sku))
    return nullptr;
  if (filter.buyer) needed.push_back(Dimension::kBuyer);
  if (filter.seller) needed.push_back(Dimension::kSeller);
  if (!filter.types.empty()) needed.push_back(Dimension::kType);
  if (!filter.statuses.empty()) needed.push_back(Dimension::kStatus);
  for (const Rollup& rollup : all_rollups()) {
    const auto is_kept = [&](Dimension one) { return std::ranges::count(rollup.dimensions, one); };
    if (std::ranges::all_of(needed, is_kept)) return &rollup;
  }
  return nullptr;
}

bool is_finer(Period period, Tier tier) {
  return period < (tier >= Tier::kDay ? Period::kDay : Period::kHour);
}

class SliceBuilder {
 public:
  SliceBuilder(Buckets buckets, Tier finest, std::vector<TimeSlice>& slices)
      : buckets_(buckets), finest_(finest), slices_(slices) {}

  // Rounds both ends to the nearest bucket's start, and leaves the difference to the finer tiers.
  void add(TimeSlice wanted, std::optional<Tier> tier) {
    const auto [start, end] = wanted.span;
    if (start == end) return;
    if (start > end) return add({wanted.period, {end, start}, {}, -wanted.sign}, tier);
    if (!tier) return slices_.push_back(wanted);
    const std::optional<Tier> finer =
        tier == finest_ ? std::nullopt : std::optional(Tier(static_cast<int>(*tier) - 1));
    const Span whole{nearest(start, *tier), nearest(end, *tier)};
    if (std::abs(whole.start - start) + std::abs(whole.end - end) >= end - start)
      return add(wanted, finer);
    slices_.push_back({wanted.period, whole, tier, wanted.sign});
    add({wanted.period, {start, whole.start}, {}, wanted.sign}, finer);
    add({wanted.period, {whole.end, end}, {}, wanted.sign}, finer);
  }

 private:
  Timestamp nearest(Timestamp time, Tier tier) const {
    const Span bucket = buckets_.around(time, tier);
    return time - bucket.start <= bucket.end - time ? bucket.start : bucket.end;
  }

  Buckets buckets_;
  Tier finest_;
  std::vector<TimeSlice>& slices_;
};

}  // namespace

std::optional<RollupPlan> plan_by_rollup(const Snapshot& snapshot, const ReportQuery& query,
                                         std::optional<Periods> periods) {
  const Filter& filter = query.filter;
  RollupPlan plan{rollup_for(query), filter.buyer    ? filter.buyer
                                     : filter.seller ? filter.seller
                                                     : filter.sku};
  if (plan.rollup == nullptr || (query.period && is_finer(*query.period, plan.rollup->finest)))
    return std::nullopt;

  // A bound that excludes no order is dropped, so that the range can end on a bucket's edge.
  const Buckets buckets{snapshot.state.offset};
  const Timestamp first = snapshot.db.integer_of("SELECT min(created_at) FROM orders");
  const Timestamp last = snapshot.db.integer_of("SELECT max(created_at) FROM orders");
  auto [from, to] = filter.created;
  if (from && *from <= first) from.reset();
  if (to && *to > last) to.reset();
  const Span all{buckets.around(first, Tier::kMonth).start, buckets.around(last, Tier::kMonth).end};

  // Only periods that have orders, since one stray date may lie centuries from the rest.
  SliceBuilder builder(buckets, plan.rollup->finest, plan.slices);
  sql::Statement next = snapshot.db.prepare(
      "SELECT created_at FROM orders WHERE created_at >= ? AND created_at < ? ORDER BY created_at");
  for (Timestamp time = from.value_or(first); next.with(time, to.value_or(last + 1)).step();) {
    const Span period = periods ? periods->around(next.integer(0)) : all;
    const Span wanted{std::max(period.start, from.value_or(period.start)),
                      std::min(period.end, to.value_or(period.end))};
    builder.add({period.start, wanted}, Tier::kMonth);
    time = period.end;
  }
  // Reading all of one name's orders is cheaper than reading everybody's in partial buckets.
  const auto is_stored = [](const TimeSlice& slice) { return slice.tier.has_value(); };
  if (plan.name && !std::ranges::all_of(plan.slices, is_stored)) return std::nullopt;
  return plan;
}

}  // namespace orderbase::backoffice
