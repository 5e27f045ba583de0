#include "counters/tiers.h"

#include <algorithm>
#include <tuple>

namespace orderbase::counters {

Result<std::vector<CellChange>> net_changes(const std::vector<Increment>& increments, Timestamp now,
                                            const Floors& floors) {
  std::vector<CellChange> changes;
  for (const auto& [name, member, by, at] : increments) {
    for (Tier tier = 0; tier < kTierWidths.size(); ++tier) {
      const std::int64_t bucket = at.value_or(now) / kTierWidths[tier];
      if (bucket < floors[tier]) continue;
      changes.push_back({name, tier, bucket, "", by});
      if (!member.empty()) changes.push_back({name, tier, bucket, member, by});
    }
  }
  const auto cell_of = [](const CellChange& change) {
    return std::tie(change.name, change.tier, change.bucket, change.member);
  };
  std::ranges::sort(changes, {}, cell_of);

  std::size_t cells = 0;
  for (std::size_t next = 0; next < changes.size();) {
    CellChange net = changes[next];
    Wide sum = 0;
    for (; next < changes.size() && cell_of(changes[next]) == cell_of(net); ++next)
      sum += changes[next].by;
    if (!is_in_range(sum)) return counter_out_of_range(net.name);
    net.by = static_cast<std::int64_t>(sum);
    changes[cells++] = net;
  }
  changes.resize(cells);
  return changes;
}

}  // namespace orderbase::counters
