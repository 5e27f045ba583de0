#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>

#include "replication/entry.h"

namespace orderbase::replication {

// The latest entries of a copy, from which a log that has lost them is mended.
class RecentEntries {
 public:
  explicit RecentEntries(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  void add(Entry entry) {
    // The copy has gone back, so the later entries will come again.
    while (!entries_.empty() && !entry.head.follows(entries_.back().head)) {
      bytes_ -= bytes_of(entries_.back());
      entries_.pop_back();
    }
    bytes_ += bytes_of(entries_.emplace_back(std::move(entry)));
    for (; bytes_ > max_bytes_; entries_.pop_front()) bytes_ -= bytes_of(entries_.front());
  }

  const Entry* find(std::uint64_t position) const {
    if (entries_.empty() || position < entries_.front().head.position) return nullptr;
    const std::uint64_t index = position - entries_.front().head.position;
    return index < entries_.size() ? &entries_[index] : nullptr;
  }

 private:
  static std::size_t bytes_of(const Entry& entry) { return sizeof entry + entry.changes.size(); }

  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  std::deque<Entry> entries_;
};

}  // namespace orderbase::replication
