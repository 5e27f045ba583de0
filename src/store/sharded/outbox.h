#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "orders/order.h"
#include "store/sharded/engine.h"

namespace orderbase::sharded {

// The orders that this process committed last, in bounded memory. It only saves its own relay from
// reading them back: the journal still says what is to be delivered. Safe from any thread.
class Outbox {
 public:
  struct Letter {
    Mark mark;  // of the change that stored the order
    std::shared_ptr<const Order> order;
    std::size_t bytes = 0;
  };

  void add(std::vector<Letter> letters);
  // Without an order if that change is not the order's last one here.
  Letter find(OrderId id, const Mark& mark) const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<OrderId, Letter> letters_;
  std::deque<OrderId> by_age_;
  std::size_t bytes_ = 0;
};

}  // namespace orderbase::sharded
