#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"
#include "orders/command.h"

namespace orderbase::generator {

struct Options {
  std::uint64_t seed = 1;
  // Each is from 1 to 2^32. Low numbers are the busy ones, and there is a long tail.
  std::uint64_t buyers = 1'000'000;
  std::uint64_t sellers = 10'000;
  std::uint64_t products = 50'000;
  // The share of orders, from 0 to 1, that go to seller number 0. The rest go to the others.
  double hot_seller_share = 0.2;
  Timestamp start = 1'735'689'600'000;  // 2025-01-01T00:00:00Z
  std::int64_t mean_gap_ms = 1'000;     // between one order and the next; 1 or more
  // With it, orders come thicker and thinner by the day and the week, and those of a start that is
  // right for their number end at this time.
  std::optional<Timestamp> rhythm_end;
};

std::string buyer_name(std::uint64_t number);
std::string seller_name(std::uint64_t number);

// A marketplace's made-up orders, in the statuses of the default lifecycle.
class Generator {
 public:
  explicit Generator(const Options& options) : options_(options) {}

  // A pure function of the options and the index, the same on every platform, so any thread may
  // ask for any order. No two pairs of seed and index share a ref, and created_at rises with the
  // index.
  CreateOrder order(std::uint64_t index) const;

 private:
  Options options_;
};

}  // namespace orderbase::generator
