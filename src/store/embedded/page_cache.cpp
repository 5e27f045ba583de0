#include "store/embedded/page_cache.h"

#include <algorithm>

namespace orderbase::embedded {

void PageCache::Loan::resize(std::size_t bytes) {
  constexpr std::size_t kStep = std::size_t{2} << 20;
  bytes = (bytes + kStep - 1) / kStep * kStep;
  if (bytes != bytes_) cache_->change_loan(std::exchange(bytes_, bytes), bytes);
}

PageCache::PageCache(std::size_t capacity_bytes)
    : frame_count_(capacity_bytes / sizeof(Frame) + 1),
      frames_(frame_count_),
      usable_frames_(frame_count_) {}

std::optional<std::string> PageCache::record(Position position) {
  const std::size_t place = frame_of(position / kPageRecords);
  const std::scoped_lock lock(mutex_of(place));
  const Frame& frame = frames_[place];
  if (place >= usable_frames_ || frame.number != position / kPageRecords) return std::nullopt;
  const std::size_t start = frame.bounds[position % kPageRecords];
  const std::size_t end = frame.bounds[position % kPageRecords + 1];
  return end == 0 ? std::string() : std::string(&frame.records[start], end - start);
}

void PageCache::insert(const Page& page) {
  if (page.bytes().size() > kPageBytes) return;
  const std::size_t place = frame_of(page.number());
  const std::scoped_lock lock(mutex_of(place));
  if (place >= usable_frames_) return;
  Frame& frame = frames_[place];
  frame.number = page.number();
  frame.bounds = {};
  std::size_t end = 0;
  for (std::size_t index = 0; index < page.size(); ++index) {
    end += page.record(index).copy(&frame.records[end], kPageBytes);
    frame.bounds[index + 1] = end;
  }
}

void PageCache::prefetch(Position position) const {
  const Frame& frame = frames_[frame_of(position / kPageRecords)];
  __builtin_prefetch(&frame.number);
  __builtin_prefetch(&frame.bounds[position % kPageRecords]);
}

// A page whose frame is lent falls back to one that depends little on how many are.
std::size_t PageCache::frame_of(std::uint64_t number) const {
  const std::size_t usable = usable_frames_.load(std::memory_order_relaxed);
  std::size_t frame = number % frame_count_;
  for (std::size_t span = frame_count_; frame >= usable; frame %= span) span = (span + 1) / 2;
  return frame;
}

void PageCache::change_loan(std::size_t from_bytes, std::size_t to_bytes) {
  const std::scoped_lock lock(loans_mutex_);
  lent_bytes_ += to_bytes - from_bytes;
  const std::size_t usable = frame_count_ - std::min(lent_bytes_ / sizeof(Frame), frame_count_ - 1);
  const std::size_t before = usable_frames_.exchange(usable);
  if (usable >= before) return;
  // Whoever takes a frame's lock from here on sees that it is lent.
  for (Stripe& stripe : stripes_) const std::scoped_lock wait_for_users(stripe.mutex);
  frames_.clear(usable, before);
}

}  // namespace orderbase::embedded
