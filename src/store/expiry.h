#pragma once

#include <atomic>
#include <cstdint>
#include <stop_token>
#include <thread>

#include "base/result.h"
#include "store/store.h"

// The sweep, which stores the expiry of orders that are due. A write finds such an order expired
// without it, so a sweep that is late, or that several servers make, does no harm.
namespace orderbase {

// Expires due orders until none is left, and returns how many it expired.
Result<std::uint64_t> sweep_due_orders(Store& store, const std::stop_token& stop = {});

// Sweeps twice a second, on a thread of its own. It must not outlive the store.
class ExpirySweeper {
 public:
  explicit ExpirySweeper(Store& store);

  // How many orders this process has expired.
  std::uint64_t expired() const { return expired_; }

 private:
  void run(Store& store, const std::stop_token& stop);

  std::atomic<std::uint64_t> expired_ = 0;
  std::jthread thread_;
};

}  // namespace orderbase
