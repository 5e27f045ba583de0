#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "base/result.h"
#include "store/store.h"

// The parts of the change feed that all stores share: the envelope of a cursor, and the watch.
namespace orderbase {

// A cursor's first byte. Page cursors start with other values, so the two cannot be confused.
enum class CursorKind : std::uint8_t { kEmbedded = 0xf1, kShardedFeed, kShardedScan };

// Puts the kind before a store's own payload and a checksum after it.
std::string encode_feed_cursor(CursorKind kind, std::string_view payload);
// Returns the payload. A cursor of another kind comes from another store, so it counts as expired.
Result<std::string> decode_feed_cursor(CursorKind kind, std::string_view cursor);

Error malformed_feed_cursor();
Error cursor_expired();

// A watch that removes its entry from a feed's map of waiting watchers when it is destroyed.
template <typename Watcher>
class ListedWatch final : public ChangeFeed::Watch {
 public:
  ListedWatch(std::mutex& mutex, std::map<std::uint64_t, Watcher>& waiting, std::uint64_t number)
      : mutex_(mutex), waiting_(waiting), number_(number) {}

  ~ListedWatch() override {
    std::unique_lock lock(mutex_);
    const auto unused_callback = waiting_.extract(number_);
    lock.unlock();  // destroying a callback may destroy other watches
  }

 private:
  std::mutex& mutex_;
  std::map<std::uint64_t, Watcher>& waiting_;
  std::uint64_t number_;
};

}  // namespace orderbase
