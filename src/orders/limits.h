#pragma once

#include <cstddef>

namespace orderbase {

inline constexpr std::size_t kMaxOrderBytes = std::size_t{1} << 20;
// For the JSON of an order's legs, recorded postings and holds, and refunds' reasons and lines. The
// second limit has room for what cannot be refused: a move to a final status, and erasures.
inline constexpr std::size_t kMaxMoneyBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxFinalMoneyBytes = kMaxMoneyBytes + kMaxMoneyBytes / 2;
inline constexpr std::size_t kMaxItems = 10'000;
inline constexpr std::size_t kMaxLegs = 100;
inline constexpr std::size_t kMaxTags = 16;
inline constexpr std::size_t kMaxReasonBytes = 1'024;
inline constexpr std::size_t kMaxKeptKeys = 100;  // of a detail, by an erasure
inline constexpr std::size_t kMaxRules = 3'000;
inline constexpr std::size_t kMaxBatchOrders = 10'000;
inline constexpr std::size_t kMaxNesting = 32;  // the order itself is the first level
inline constexpr std::size_t kMaxVersions = 1'000;
inline constexpr std::size_t kMaxPageSize = 1'000;
inline constexpr std::size_t kMaxPageBytes = std::size_t{8} << 20;

}  // namespace orderbase
