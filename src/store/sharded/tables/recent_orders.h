#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "orders/order.h"
#include "store/sharded/engine/engine.h"

namespace orderbase::sharded {

// A bounded cache of the orders that this process has just committed, which saves its relay from
// reading them back. The journal still decides what is delivered. Safe from any thread.
class RecentOrders {
 public:
  struct Entry {
    JournalMark mark;  // the change that stored the order
    std::shared_ptr<const Order> order;
    std::size_t bytes = 0;
  };

  void add(std::vector<Entry> entries);
  // Returns an entry with a null order unless the cached version is from exactly that change.
  Entry find(OrderId id, const JournalMark& mark) const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<OrderId, Entry> entries_;
  std::deque<OrderId> by_age_;
  std::size_t bytes_ = 0;
};

}  // namespace orderbase::sharded
