#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "counters/limits.h"
#include "counters/writes.h"

// A counter is stored in tiers of buckets, numbered from the Unix epoch, and queried in steps. A
// cell is one bucket of one member, or of all members together. Hours and local days are sums of
// quarter hours, because every time zone in use starts its day on one.
namespace orderbase::counters {

using Tier = std::size_t;

// Part of the stored formats.
inline constexpr auto kTierWidths = std::to_array<Timestamp>(
    {kSecond, 5 * kSecond, kMinute, 5 * kMinute, 15 * kMinute, kDay, kLatestTime + 1});
inline constexpr Tier kQuarterHours = 4;
inline constexpr Tier kUtcDays = 5;
inline constexpr Tier kAllTime = 6;  // one bucket, which never expires

// A tier's floor is its oldest bucket that has not been cleaned away.
using Floors = std::array<std::int64_t, kTierWidths.size()>;

// A tier's buckets from `first` up to but excluding `end`.
struct BucketRange {
  Tier tier;
  std::int64_t first;
  std::int64_t end;

  bool holds(std::int64_t bucket) const { return bucket >= first && bucket < end; }
};

inline constexpr BucketRange kAllTimeRange{kAllTime, 0, 1};

// The times of a counter's earliest and latest increments.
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

// Sums a request's increments for each cell that is not below its floor. The result is sorted by
// name, tier, bucket and member, and its views point into `increments`. A sum that is out of range
// is an error.
Result<std::vector<CellChange>> net_changes(const std::vector<Increment>& increments, Timestamp now,
                                            const Floors& floors);

enum class Step : std::uint8_t { k1s, k5s, k1m, k5m, k1h, k5h, k1d };

struct StepInfo {
  Step step;
  std::string_view name;
  Timestamp width;
  Timestamp default_retention;
};

inline constexpr auto kSteps = std::to_array<StepInfo>({
    {Step::k1s, "1s", kSecond, 6 * kHour},
    {Step::k5s, "5s", 5 * kSecond, kDay},
    {Step::k1m, "1m", kMinute, 7 * kDay},
    {Step::k5m, "5m", 5 * kMinute, 31 * kDay},
    {Step::k1h, "1h", kHour, 400 * kDay},
    {Step::k5h, "5h", 5 * kHour, 731 * kDay},
    {Step::k1d, "1d", kDay, 1827 * kDay},
});

inline const StepInfo& info_of(Step step) {
  return kSteps.at(static_cast<std::size_t>(step));
}

// Errors name `param`.
Result<Step> parse_step(std::string_view name, std::string_view param);

// How long each step is kept.
class Retention {
 public:
  Retention();
  // Reads "1s=30m,1d=90d"; other steps keep their defaults. Errors name `param`.
  static Result<Retention> parse(std::string_view text, std::string_view param);

  Timestamp of(Step step) const { return times_.at(static_cast<std::size_t>(step)); }

 private:
  std::array<Timestamp, kSteps.size()> times_{};
};

}  // namespace orderbase::counters
