#include "store/sharded/outbox.h"

namespace orderbase::sharded {

void Outbox::add(std::vector<Letter> letters) {
  constexpr std::size_t kMaxBytes = std::size_t{32} << 20;
  const std::scoped_lock lock(mutex_);
  for (Letter& letter : letters) {
    const auto [held, is_new] = letters_.try_emplace(letter.order->id);
    if (is_new) by_age_.push_back(held->first);
    bytes_ = bytes_ + letter.bytes - held->second.bytes;
    held->second = std::move(letter);
  }
  for (; bytes_ > kMaxBytes; by_age_.pop_front())
    bytes_ -= letters_.extract(by_age_.front()).mapped().bytes;
}

Outbox::Letter Outbox::find(OrderId id, const Mark& mark) const {
  const std::scoped_lock lock(mutex_);
  const auto held = letters_.find(id);
  return held != letters_.end() && held->second.mark == mark ? held->second : Letter();
}

}  // namespace orderbase::sharded
