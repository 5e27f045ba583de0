#pragma once

#include <atomic>
#include <cstdint>

namespace orderbase {

inline void raise_to(std::atomic<std::uint64_t>& value, std::uint64_t least) {
  for (std::uint64_t seen = value; seen < least && !value.compare_exchange_weak(seen, least);) {
  }
}

}  // namespace orderbase
