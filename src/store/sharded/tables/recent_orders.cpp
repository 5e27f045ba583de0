#include "store/sharded/tables/recent_orders.h"

namespace orderbase::sharded {

void RecentOrders::add(std::vector<Entry> entries) {
  constexpr std::size_t kMaxBytes = std::size_t{32} << 20;
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries) {
    const auto [held, is_new] = entries_.try_emplace(entry.order->id);
    if (is_new) by_age_.push_back(held->first);
    bytes_ = bytes_ + entry.bytes - held->second.bytes;
    held->second = std::move(entry);
  }
  for (; bytes_ > kMaxBytes; by_age_.pop_front())
    bytes_ -= entries_.extract(by_age_.front()).mapped().bytes;
}

RecentOrders::Entry RecentOrders::find(OrderId id, const JournalMark& mark) const {
  const std::scoped_lock lock(mutex_);
  const auto held = entries_.find(id);
  return held != entries_.end() && held->second.mark == mark ? held->second : Entry();
}

}  // namespace orderbase::sharded
