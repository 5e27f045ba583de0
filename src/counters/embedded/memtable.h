#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "counters/embedded/keys.h"
#include "counters/tiers.h"

namespace orderbase::counters::embedded {

struct CounterHead {
  Id id = 0;
  // The sum of the increments' absolute values, capped at kMaxValue + 1. While it is in range no
  // cell can be out of range, so a write need not read any.
  std::int64_t absolute_sum = 0;
  Extent extent;

  std::string encode() const {
    std::string bytes;
    ByteWriter out(bytes);
    out.varint(id);
    for (const std::int64_t number : {absolute_sum, extent.earliest, extent.latest})
      out.signed_varint(number);
    return bytes;
  }

  static CounterHead decode(std::string_view bytes) {
    ByteReader in(bytes);
    return {in.varint(), in.signed_varint(), {in.signed_varint(), in.signed_varint()}};
  }
};

// What was added in one second. Only a checkpoint spreads it over the tiers.
struct Sample {
  Timestamp second;  // its start
  std::int64_t by;
};

using Samples = std::vector<Sample>;

// What one memtable has added to a counter.
struct CounterDelta {
  CounterHead head;
  Samples all;
  std::unordered_map<std::string, Samples> members;
};

// The changes between two checkpoints.
struct Memtable {
  std::map<std::string, std::string, std::less<>> records;  // an empty value erases
  std::unordered_map<std::string, CounterDelta> deltas;     // by counter name
  std::size_t bytes = 0;                                    // an estimate of its memory
};

}  // namespace orderbase::counters::embedded
