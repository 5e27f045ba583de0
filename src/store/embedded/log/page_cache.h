#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/zeroed_array.h"
#include "store/embedded/log/page.h"

namespace orderbase::embedded {

// A direct-mapped cache of log pages. Page numbers are dense, so a page's number picks its frame,
// and a hit takes two memory reads. A hit in RocksDB's block cache costs far more, which matters to
// a list that reads twenty orders. Safe from any thread.
//
// The cache gets all the memory that has no fixed use. Temporary work reserves memory from it.
class PageCache {
 public:
  // Shrinks the cache by some bytes for as long as it lives.
  class Reservation {
   public:
    explicit Reservation(PageCache& cache) : cache_(&cache) {}
    Reservation(Reservation&& other) noexcept
        : cache_(other.cache_), bytes_(std::exchange(other.bytes_, 0)) {}
    ~Reservation() { resize(0); }

    void resize(std::size_t bytes);

   private:
    PageCache* cache_;
    std::size_t bytes_ = 0;
  };

  explicit PageCache(std::size_t capacity_bytes);

  // Returns nothing if the page is not cached, and an empty string if it has no such record.
  std::optional<std::string> record(Position position);
  // Ignores a page that is larger than kPageBytes.
  void insert(const Page& page);
  // Starts to fetch a record that will be asked for soon.
  void prefetch(Position position) const;

 private:
  struct alignas(64) Frame {
    std::uint64_t number;                                // no page has the number zero
    std::array<std::uint16_t, kPageRecords + 1> bounds;  // of each record; zero past the last
    std::array<char, kPageBytes> records;
  };

  struct alignas(64) Stripe {
    std::mutex mutex;
  };

  std::size_t frame_of(std::uint64_t number) const;
  std::mutex& mutex_of(std::size_t frame) { return stripes_[frame % stripes_.size()].mutex; }
  void change_reservation(std::size_t from_bytes, std::size_t to_bytes);

  std::size_t frame_count_;
  ZeroedArray<Frame> frames_;
  std::atomic<std::size_t> usable_frames_;  // the other frames are reserved
  std::array<Stripe, 32> stripes_;
  std::mutex reservations_mutex_;
  std::size_t reserved_bytes_ = 0;
};

}  // namespace orderbase::embedded
