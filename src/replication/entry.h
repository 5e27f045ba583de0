#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace orderbase::replication {

// The version of a shared log's tables, and of the changes in its entries.
inline constexpr std::uint64_t kLogFormat = 1;

// All of an entry but its changes. It is never rewritten.
struct EntryHead {
  std::uint64_t position = 0;     // from 1, without gaps
  std::uint64_t tag = 0;          // random, so it tells apart two entries made for one position
  std::uint64_t previous = 0;     // the tag of the entry before, or the log's id at position 1
  std::uint64_t epoch = 0;        // the position of its leader's fence
  std::uint64_t leader = 0;       // that member's id
  std::uint64_t mark = 0;         // see Copy::mark_after()
  std::uint64_t total_bytes = 0;  // of the changes of this and all earlier entries, as appended
  Timestamp at = 0;               // by the leader's clock

  // Stands for the entry before position 1.
  static EntryHead origin_of(std::uint64_t log_id) { return {.tag = log_id}; }

  bool is_fence() const { return position == epoch; }
  bool follows(const EntryHead& before) const {
    return position == before.position + 1 && previous == before.tag;
  }
  bool operator==(const EntryHead&) const = default;

  // The encoding has a checksum of its own. decode() throws MalformedBytes.
  std::string encode() const;
  static EntryHead decode(std::string_view bytes);
};

// One commit. Only a Copy can read its changes.
struct Entry {
  EntryHead head;
  std::string changes;

  std::uint64_t checksum() const;
};

}  // namespace orderbase::replication
