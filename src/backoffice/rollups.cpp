#include "backoffice/rollups.h"

#include <algorithm>

namespace orderbase::backoffice {
namespace {

constexpr int kBucketBytes = 4;
// A bucket that holds the first hours of 1970 may start before them.
constexpr std::int64_t kBucketBias = std::int64_t{1} << 20;

}  // namespace

std::span<const Rollup> all_rollups() {
  static const std::vector<Rollup> rollups{
      {0, {}, Tier::kQuarterHour},
      {1, {Dimension::kType, Dimension::kStatus}, Tier::kQuarterHour},
      {2, {Dimension::kSeller}, Tier::kDay},
      {3, {Dimension::kBuyer}, Tier::kDay},
      {4, {Dimension::kSku}, Tier::kDay},
  };
  return rollups;
}

Span Buckets::around(Timestamp time, Tier tier) const {
  if (tier == Tier::kMonth) return month_span(time, offset);
  const Timestamp width = tier == Tier::kDay ? kDay : tier == Tier::kHour ? kHour : 15 * kMinute;
  return even_span(time, width, offset);
}

RollupChanges::RollupChanges(sql::Connection& db, Buckets buckets, std::size_t memory_bytes)
    : buckets_(buckets),
      memory_bytes_(memory_bytes),
      read_(db.prepare("SELECT tally FROM rollups WHERE series = ? AND bucket = ? AND key = ?")),
      replace_(db.prepare("REPLACE INTO rollups VALUES (?, ?, ?, ?)")),
      erase_(db.prepare("DELETE FROM rollups WHERE series = ? AND bucket = ? AND key = ?")) {}

void RollupChanges::add(const Order& order, Sign sign) {
  std::string key;
  for (const Rollup& rollup : all_rollups()) {
    find_contributions(order, rollup.dimensions, std::nullopt, contributions_);
    for (const Tier tier : {Tier::kQuarterHour, Tier::kHour, Tier::kDay, Tier::kMonth}) {
      if (tier < rollup.finest) continue;
      const std::int64_t bucket = buckets_.number_at(buckets_.around(order.created_at, tier).start);
      for (const Contribution& contribution : contributions_) {
        key.clear();
        ByteWriter out(key);
        out.byte(rollup.series(tier));
        out.fixed(bucket + kBucketBias, kBucketBytes);
        out.raw(contribution.key);
        const auto [change, is_new] = changes_.try_emplace(key);
        contribution.add_to(change->second, sign);
        if (is_new) used_bytes_ += kBytesPerAggregate + key.size();
      }
    }
  }
  if (used_bytes_ > memory_bytes_) write();
}

void RollupChanges::write() {
  std::vector<std::pair<std::string_view, Aggregate*>> sorted;
  sorted.reserve(changes_.size());
  for (auto& [key, aggregate] : changes_) sorted.emplace_back(key, &aggregate);
  std::ranges::sort(sorted);
  for (const auto& [key, aggregate] : sorted) {
    ByteReader in(key);
    const std::int64_t series = in.byte();
    const std::int64_t bucket = static_cast<std::int64_t>(in.fixed(kBucketBytes)) - kBucketBias;
    if (read_.with(series, bucket, in.rest()).step()) aggregate->add(read_.bytes(0), Sign::kPlus);
    read_.reset();
    if (aggregate->count == 0) {
      erase_.with(series, bucket, in.rest()).run();
    } else {
      replace_.with(series, bucket, in.rest(), aggregate->encoded()).run();
    }
  }
  changes_.clear();
  used_bytes_ = 0;
}

}  // namespace orderbase::backoffice
