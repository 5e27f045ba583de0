#pragma once

#include <cstddef>
#include <map>
#include <mutex>

namespace orderbase {

// A pool of threads for each of several dependencies, so that a slow one starves no other. A pool
// starts when it is first used. Safe from any thread.
template <typename Pool>
class Lanes {
 public:
  Lanes(unsigned threads, std::size_t max_waiting) : threads_(threads), max_waiting_(max_waiting) {}

  Pool& at(std::size_t lane) {
    const std::scoped_lock lock(mutex_);
    return pools_.try_emplace(lane, threads_, max_waiting_).first->second;
  }

  // Once no more jobs can come.
  void stop() {
    for (auto& [lane, pool] : pools_) pool.stop();
  }

 private:
  unsigned threads_;
  std::size_t max_waiting_;
  std::mutex mutex_;
  std::map<std::size_t, Pool> pools_;
};

}  // namespace orderbase
