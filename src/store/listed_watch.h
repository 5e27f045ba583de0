#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "store/store.h"

namespace orderbase {

// A watch whose end takes its watcher, if that is still waiting, off a feed's list.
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
