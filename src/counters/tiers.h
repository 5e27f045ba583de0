#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "counters/limits.h"
#include "counters/writes.h"

// How a counter is stored: in tiers of buckets that count from the Unix epoch. A cell is one bucket
// of one member, or of all members together. Hours and local days are sums of quarter hours,
// because every time zone in use starts its day on one.
namespace orderbase::counters {

using Tier = std::size_t;

// Part of the stored formats.
inline constexpr auto kTierWidths = std::to_array<Timestamp>(
    {kSecond, 5 * kSecond, kMinute, 5 * kMinute, 15 * kMinute, kDay, kLatestTime + 1});
inline constexpr Tier kQuarterHours = 4;
inline constexpr Tier kUtcDays = 5;
inline constexpr Tier kAllTime = 6;  // one bucket, which never expires

// For each tier, the first bucket that has not been cleaned away.
using Floors = std::array<std::int64_t, kTierWidths.size()>;

// The buckets of a tier from `first` up to, and without, `end`.
struct Span {
  Tier tier;
  std::int64_t first;
  std::int64_t end;

  bool holds(std::int64_t bucket) const { return bucket >= first && bucket < end; }
};

inline constexpr Span kTotalSpan{kAllTime, 0, 1};

// The first and the last time that a counter was given.
struct Extent {
  Timestamp earliest = kLatestTime;
  Timestamp latest = 0;

  void include(Timestamp time) {
    if (time < earliest) earliest = time;
    if (time > latest) latest = time;
  }
};

struct CellChange {
  std::string_view name;
  Tier tier;
  std::int64_t bucket;
  std::string_view member;  // empty for all together
  std::int64_t by;
};

// What a request comes to in each cell that is not below its floor, sorted as the fields are.
// Refuses one that moves a cell by more than the largest value. The views point into `increments`.
Result<std::vector<CellChange>> net_changes(const std::vector<Increment>& increments, Timestamp now,
                                            const Floors& floors);

}  // namespace orderbase::counters
