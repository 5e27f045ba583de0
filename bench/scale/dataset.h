#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#include "client/client.h"
#include "data/orders.h"
#include "generator/random.h"
#include "measure/driver.h"

namespace orderbase::bench {

inline constexpr std::string_view kLargeBuyer = "wholesaler";  // buys one order in 100
inline constexpr std::string_view kTrader = "trader";          // buys one in 500, in 2,000 symbols

// The orders of a store that keeps growing, and what is needed to check its answers.
class Dataset {
 public:
  struct Growth {
    double rate = 0;
    Seconds longest_wait{};
  };

  struct Known {
    OrderId id;
    CreateOrder order;
  };

  explicit Dataset(std::uint64_t most_orders) : ids_(most_orders / kKnownStride + 1) {}

  // Sends batches without a pause, with an update of an older order for every 100 new ones.
  Result<Growth> grow(client::Client& client, std::uint64_t size);
  // Returns the next orders, which the caller must import.
  Orders take_for_import(std::uint64_t orders);

  std::uint64_t size() const { return size_; }
  std::uint64_t large_sellers_orders() const { return large_sellers_orders_; }
  std::uint64_t large_buyers_orders() const { return large_buyers_orders_; }

  // Returns a random order that grow() has stored.
  Known any_order(generator::Random& random) const;

 private:
  static constexpr std::uint64_t kKnownStride = 17;

  Result<Seconds> send_batch(client::Client& client, std::uint64_t first, std::uint64_t end);
  void count(const CreateOrder& order);

  std::vector<std::atomic<OrderId>> ids_;  // of every kKnownStride-th order
  std::uint64_t size_ = 0;
  std::atomic<std::uint64_t> large_sellers_orders_ = 0;
  std::atomic<std::uint64_t> large_buyers_orders_ = 0;
};

}  // namespace orderbase::bench
