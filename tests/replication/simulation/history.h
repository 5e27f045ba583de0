#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "replication/entry.h"

namespace orderbase::replication::simulation {

inline constexpr std::uint64_t kLogId = 0x51D;

// A client's write is only its number.
using Write = std::uint64_t;

inline std::string changes_of(std::span<const Write> writes) {
  std::string changes;
  for (const Write write : writes) ByteWriter(changes).varint(write);
  return changes;
}

template <typename Visit>
void for_each_write(std::string_view changes, const Visit& visit) {
  for (ByteReader in(changes); !in.at_end();) visit(in.varint());
}

// The entries from position 1 on, and the writes in them.
class History {
 public:
  std::uint64_t size() const { return entries_.size(); }
  const Entry& at(std::uint64_t position) const { return entries_.at(position - 1); }
  EntryHead last() const { return size() == 0 ? EntryHead::origin_of(kLogId) : at(size()).head; }

  bool has(Write write) const { return write < counts_.size() && counts_[write] > 0; }
  bool has_twice(Write write) const { return write < counts_.size() && counts_[write] > 1; }
  bool contains(const EntryHead& head) const {
    return head.position == 0 || (head.position <= size() && at(head.position).head == head);
  }
  bool starts_with(const History& other) const {
    const auto is_same = [](const Entry& one, const Entry& two) {
      return one.head == two.head && one.changes == two.changes;
    };
    return std::ranges::mismatch(entries_, other.entries_, is_same).in2 == other.entries_.end();
  }

  void append(const Entry& entry) {
    entries_.push_back(entry);
    for_each_write(entry.changes, [this](Write write) {
      if (write >= counts_.size()) counts_.resize(write + 1);
      ++counts_[write];
    });
  }

  void truncate(std::uint64_t last_kept) {
    for (; size() > last_kept; entries_.pop_back())
      for_each_write(entries_.back().changes, [this](Write write) { --counts_[write]; });
  }

 private:
  std::vector<Entry> entries_;
  std::vector<std::uint8_t> counts_;
};

}  // namespace orderbase::replication::simulation
