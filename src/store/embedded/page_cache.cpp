#include "store/embedded/page_cache.h"

#include <deque>
#include <mutex>

#include <boost/unordered/unordered_flat_map.hpp>

namespace orderbase::embedded {
namespace {

constexpr std::size_t kShards = 16;

std::size_t footprint(const Page& page) {
  constexpr std::size_t kBookkeepingBytes = 160;  // the map's share, and the allocator's rounding
  return sizeof(Page) + page.bytes().capacity() + kBookkeepingBytes;
}

}  // namespace

// Evicts in order of arrival, but a page that was used since its last turn goes round again.
struct PageCache::Shard {
  struct Slot {
    std::shared_ptr<const Page> page;
    bool used = false;
  };

  std::mutex mutex;
  boost::unordered_flat_map<std::uint64_t, Slot> slots;
  std::deque<std::uint64_t> queue;
  std::size_t bytes = 0;

  void evict_or_requeue_oldest() {
    const auto oldest = slots.find(queue.front());
    queue.pop_front();
    if (std::exchange(oldest->second.used, false)) return queue.push_back(oldest->first);
    bytes -= footprint(*oldest->second.page);
    slots.erase(oldest);
  }
};

PageCache::PageCache(std::size_t capacity_bytes)
    : shard_capacity_(capacity_bytes / kShards), shards_(kShards) {}

PageCache::~PageCache() = default;

std::shared_ptr<const Page> PageCache::find(std::uint64_t number) {
  Shard& shard = shards_[number % kShards];
  const std::scoped_lock lock(shard.mutex);
  const auto found = shard.slots.find(number);
  if (found == shard.slots.end()) return nullptr;
  found->second.used = true;
  return found->second.page;
}

void PageCache::insert(std::shared_ptr<const Page> page) {
  const std::uint64_t number = page->number();
  const std::size_t bytes = footprint(*page);
  Shard& shard = shards_[number % kShards];
  const std::scoped_lock lock(shard.mutex);
  if (!shard.slots.try_emplace(number, Shard::Slot{std::move(page)}).second) return;
  shard.queue.push_back(number);
  shard.bytes += bytes;
  while (shard.bytes > shard_capacity_) shard.evict_or_requeue_oldest();
}

}  // namespace orderbase::embedded
