#pragma once

#include <cstdint>
#include <string>

#include "data/query.h"
#include "generator/generator.h"

namespace orderbase::bench {

// A series of generated orders, the same for every backend. Series with different numbers share no
// ref, and a higher number's orders are newer.
class Orders {
 public:
  static constexpr std::uint64_t kMaxCount = 1'000'000'000;
  static constexpr double kDefaultShare = 0.2;

  Orders(std::uint64_t series, double large_seller_share)
      : generator_({.hot_seller_share = large_seller_share, .mean_gap_ms = kGapMs}),
        first_(series * kMaxCount) {}

  // The orders that every backend is loaded with.
  static Orders stored() { return {0, kDefaultShare}; }
  static std::string large_seller() { return generator::seller_name(0); }

  // The same series, without its first orders.
  Orders from(std::uint64_t index) const {
    Orders rest = *this;
    rest.first_ += index;
    return rest;
  }

  CreateOrder at(std::uint64_t index) const { return generator_.order(first_ + index); }

  CreateBatch batch(std::uint64_t first, std::uint64_t count = kBatchSize) const {
    CreateBatch batch;
    batch.orders.reserve(count);
    for (std::uint64_t index = first; index < first + count; ++index) {
      batch.orders.push_back(at(index));
    }
    return batch;
  }

 private:
  static constexpr std::int64_t kGapMs = 6'300;  // so that 5 million fill a year

  generator::Generator generator_;
  std::uint64_t first_;
};

}  // namespace orderbase::bench
