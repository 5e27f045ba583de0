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
  // The sum of its increments without their signs, or more than kMaxValue. While it is within the
  // range, so is every cell.
  std::int64_t turnover = 0;
  Extent extent;

  std::string encode() const {
    std::string bytes;
    ByteWriter out(bytes);
    out.varint(id);
    for (const std::int64_t number : {turnover, extent.earliest, extent.latest})
      out.signed_varint(number);
    return bytes;
  }

  static CounterHead decode(std::string_view bytes) {
    ByteReader in(bytes);
    return {in.varint(), in.signed_varint(), {in.signed_varint(), in.signed_varint()}};
  }
};

// What was added in one second. Only a checkpoint spreads it over the tiers.
struct Tick {
  Timestamp second;  // its start
  std::int64_t by;
};

using Ticks = std::vector<Tick>;

// A counter that a layer has changed.
struct Tally {
  CounterHead head;
  Ticks all;
  std::unordered_map<std::string, Ticks> members;
};

// The changes between two checkpoints.
struct Layer {
  std::map<std::string, std::string, std::less<>> records;  // an empty one is erased
  std::unordered_map<std::string, Tally> tallies;           // by name
  std::size_t bytes = 0;                                    // roughly, of memory
};

}  // namespace orderbase::counters::embedded
