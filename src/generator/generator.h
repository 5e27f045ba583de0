#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"
#include "orders/command.h"

namespace orderbase::generator {

struct Options {
  std::uint64_t seed = 1;
  // Each count is from 1 to 2^32. Low numbers get the most orders, and there is a long tail.
  std::uint64_t buyers = 1'000'000;
  std::uint64_t sellers = 10'000;
  std::uint64_t products = 50'000;
  // The share of orders, from 0 to 1, that go to seller number 0. The rest go to the others.
  double hot_seller_share = 0.2;
  Timestamp start = 1'735'689'600'000;  // 2025-01-01T00:00:00Z
  std::int64_t mean_gap_ms = 1'000;     // between one order and the next; 1 or more
  // If set, the rate of orders varies by the day and the week until this time. Set `start` to this
  // time less the number of orders times `mean_gap_ms`, and the last order falls here.
  std::optional<Timestamp> seasonal_end;
};

std::string buyer_name(std::uint64_t number);
std::string seller_name(std::uint64_t number);

// Makes up a marketplace's orders, in the statuses of the default lifecycle.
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
