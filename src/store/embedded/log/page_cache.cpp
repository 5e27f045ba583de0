#include "store/embedded/log/page_cache.h"

#include <algorithm>

namespace orderbase::embedded {

void PageCache::Reservation::resize(std::size_t bytes) {
  constexpr std::size_t kStep = std::size_t{2} << 20;
  bytes = (bytes + kStep - 1) / kStep * kStep;
  if (bytes != bytes_) cache_->change_reservation(std::exchange(bytes_, bytes), bytes);
}

PageCache::PageCache(std::size_t capacity_bytes)
    : frame_count_(capacity_bytes / sizeof(Frame) + 1),
      frames_(frame_count_),
      usable_frames_(frame_count_) {}

std::optional<std::string> PageCache::record(Position position) {
  const std::size_t frame_index = frame_of(position / kPageRecords);
  const std::scoped_lock lock(mutex_of(frame_index));
  const Frame& frame = frames_[frame_index];
  if (frame_index >= usable_frames_ || frame.number != position / kPageRecords) return std::nullopt;
  const std::size_t start = frame.bounds[position % kPageRecords];
  const std::size_t end = frame.bounds[position % kPageRecords + 1];
  return end == 0 ? std::string() : std::string(&frame.records[start], end - start);
}

void PageCache::insert(const Page& page) {
  if (page.bytes().size() > kPageBytes) return;
  const std::size_t frame_index = frame_of(page.number());
  const std::scoped_lock lock(mutex_of(frame_index));
  if (frame_index >= usable_frames_) return;
  Frame& frame = frames_[frame_index];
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

// If a page's frame is reserved, the range is halved until it is not. So most pages keep their
// frame when the reservation changes.
std::size_t PageCache::frame_of(std::uint64_t number) const {
  const std::size_t usable = usable_frames_.load(std::memory_order_relaxed);
  std::size_t frame = number % frame_count_;
  for (std::size_t span = frame_count_; frame >= usable; frame %= span) span = (span + 1) / 2;
  return frame;
}

void PageCache::change_reservation(std::size_t from_bytes, std::size_t to_bytes) {
  const std::scoped_lock lock(reservations_mutex_);
  reserved_bytes_ += to_bytes - from_bytes;
  const std::size_t usable =
      frame_count_ - std::min(reserved_bytes_ / sizeof(Frame), frame_count_ - 1);
  const std::size_t before = usable_frames_.exchange(usable);
  if (usable >= before) return;
  // Waits for current users. Any later one sees under the lock that its frame is reserved.
  for (Stripe& stripe : stripes_) const std::scoped_lock wait_for_users(stripe.mutex);
  frames_.clear(usable, before);
}

}  // namespace orderbase::embedded
