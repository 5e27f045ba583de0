#pragma once

#include <cstddef>
#include <cstdint>

#include "base/time.h"

namespace orderbase::counters {

inline constexpr Timestamp kSecond = 1000;
inline constexpr Timestamp kMinute = 60 * kSecond;
inline constexpr Timestamp kHour = 60 * kMinute;
inline constexpr Timestamp kDay = 24 * kHour;

// The largest integer that a double holds exactly, as JavaScript and Redis's Lua need.
inline constexpr std::int64_t kMaxValue = (std::int64_t{1} << 53) - 1;
inline constexpr Timestamp kRefLifetime = kDay;

inline constexpr std::size_t kMaxIncrements = 10'000;  // in a request
inline constexpr std::size_t kMaxBuckets = 10'000;     // in a reply
inline constexpr Timestamp kFurthestAhead = 3653 * kDay;

inline constexpr std::size_t kMaxMembers = 10'000;  // in a request or a snapshot
inline constexpr std::size_t kMaxFieldChanges = 30'000;
// These two limit a snapshot, and the members that one request names, after its changes.
inline constexpr std::size_t kMaxBoardFields = 100'000;
inline constexpr std::size_t kMaxBoardBytes = std::size_t{8} << 20;
inline constexpr std::size_t kMaxFields = 64;  // of a member
inline constexpr std::size_t kMaxRecordBytes = 8'000;
inline constexpr std::size_t kMaxTextBytes = 1'024;

// Holds any sum of values.
using Int128 = __int128;

inline bool is_in_range(Int128 value) {
  return value >= -kMaxValue && value <= kMaxValue;
}

}  // namespace orderbase::counters
