#pragma once

#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "base/zeroed_array.h"

namespace orderbase::embedded {

// Reuses a flushed memtable's memory for the next one, because the kernel would zero every fresh
// page. Safe from any thread.
class BlockPool {
 public:
  using Block = ZeroedArray<char>;

  static constexpr std::size_t kBlockBytes = std::size_t{2} << 20;

  // A reused block is not zeroed.
  Block take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes != kBlockBytes || spare_.empty()) return Block(bytes);
    Block block = std::move(spare_.back());
    spare_.pop_back();
    return block;
  }

  void give_back(Block block) {
    const std::scoped_lock lock(mutex_);
    if (block.size() == kBlockBytes) spare_.push_back(std::move(block));
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    spare_.clear();
  }

  std::size_t spare_bytes() const {
    const std::scoped_lock lock(mutex_);
    return spare_.size() * kBlockBytes;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Block> spare_;
};

}  // namespace orderbase::embedded
