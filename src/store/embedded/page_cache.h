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
#include "store/embedded/page.h"

namespace orderbase::embedded {

// Recently used pages of the log. Page numbers are dense, so each has one frame that it can be in,
// and a hit is two reads of memory: a small part of one in RocksDB's own cache, which matters to a
// list that reads twenty orders. Safe from any thread.
//
// It is given all the memory that nothing else always needs, and lends to work that comes and goes.
class PageCache {
 public:
  // Memory that the cache does without, for as long as this lives.
  class Loan {
   public:
    explicit Loan(PageCache& cache) : cache_(&cache) {}
    Loan(Loan&& other) noexcept : cache_(other.cache_), bytes_(std::exchange(other.bytes_, 0)) {}
    ~Loan() { resize(0); }

    void resize(std::size_t bytes);

   private:
    PageCache* cache_;
    std::size_t bytes_ = 0;
  };

  explicit PageCache(std::size_t capacity_bytes);

  // Nothing if the page is not here, and empty if it has no such record.
  std::optional<std::string> record(Position position);
  // Ignores a page that is one large record.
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
  void change_loan(std::size_t from_bytes, std::size_t to_bytes);

  std::size_t frame_count_;
  ZeroedArray<Frame> frames_;
  std::atomic<std::size_t> usable_frames_;  // the others are lent
  std::array<Stripe, 32> stripes_;
  std::mutex loans_mutex_;
  std::size_t lent_bytes_ = 0;
};

}  // namespace orderbase::embedded
