#pragma once

#include <cstddef>

namespace orderbase {

inline constexpr std::size_t kMaxOrderBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxItems = 10'000;
inline constexpr std::size_t kMaxBatchOrders = 10'000;
inline constexpr std::size_t kMaxNesting = 32;  // the order itself is the first level
inline constexpr std::size_t kMaxVersions = 1'000;
inline constexpr std::size_t kMaxPageSize = 1'000;
inline constexpr std::size_t kMaxPageBytes = std::size_t{8} << 20;

}  // namespace orderbase
