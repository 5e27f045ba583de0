#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "store/embedded/folder/identity.h"
#include "store/embedded/read/snapshot.h"
#include "store/store.h"

namespace orderbase::embedded {

// The change feed, which is the log read in order. A cursor is a position and its epoch.
class Feed {
 public:
  // On a replica, a cursor may come from a server that is further on.
  explicit Feed(bool is_replica) : is_replica_(is_replica) {}

  // Call this first, and before readers can see any record of a new epoch.
  void set_epochs(Epochs epochs);

  Result<ChangePage> read(const StoreView& view, std::string_view cursor, std::size_t limit) const;
  // Returns the latest version of each order, in the order of their first records.
  Result<ChangePage> scan(const StoreView& view, std::string_view cursor, std::size_t limit) const;

  std::unique_ptr<ChangeFeed::Watch> watch(std::string_view cursor, std::function<void()> ready);
  // Wakes the watchers, once readers can see the log up to `end`.
  void advance(Position end);

 private:
  // `take` turns a record into the order to return, or into nothing to skip it.
  template <typename Take>
  Result<ChangePage> read_page(const LogView& log, std::string_view cursor, std::size_t limit,
                               const Take& take) const;
  std::shared_ptr<const Epochs> epochs() const;
  std::string encode(Position position) const;
  Result<Position> decode(std::string_view cursor, Position end) const;

  bool is_replica_;
  mutable std::mutex epochs_mutex_;
  std::shared_ptr<const Epochs> epochs_;
  std::mutex mutex_;
  Position end_ = 0;
  std::uint64_t next_watcher_ = 0;
  std::map<std::uint64_t, std::function<void()>> watchers_;
};

}  // namespace orderbase::embedded
