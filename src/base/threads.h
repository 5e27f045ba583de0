#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/result.h"

namespace orderbase {

// A few threads, and a bounded queue of jobs for them.
class ThreadPool {
 public:
  using Job = std::function<void()>;  // must not throw

  ThreadPool(unsigned threads, std::size_t max_waiting);

  // Returns kOverloaded if too many jobs are waiting.
  Result<> submit(Job job);

  // Waits for the jobs that are running. The others are never run.
  void stop() { threads_.clear(); }

 private:
  void work(const std::stop_token& stop);

  std::size_t max_waiting_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<Job> waiting_;
  std::vector<std::jthread> threads_;
};

// Sleeps for `time`. Returns false as soon as a stop is requested.
bool pause_for(std::chrono::steady_clock::duration time, const std::stop_token& stop);

// Lets the calling thread run only when no ordinary thread wants its processor.
void run_only_when_idle();
// Gives the calling thread a ninth of an ordinary thread's share of a busy processor.
void run_at_low_priority();

// One thread pool for each of several dependencies, such as databases, so that a slow one cannot
// starve the others. A pool starts when it is first used. Safe from any thread.
template <typename Pool>
class PoolGroup {
 public:
  PoolGroup(unsigned threads, std::size_t max_waiting)
      : threads_(threads), max_waiting_(max_waiting) {}

  Pool& at(std::size_t index) {
    const std::scoped_lock lock(mutex_);
    return pools_.try_emplace(index, threads_, max_waiting_).first->second;
  }

  // Call this only when no more jobs can be submitted.
  void stop() {
    for (auto& [index, pool] : pools_) pool.stop();
  }

 private:
  unsigned threads_;
  std::size_t max_waiting_;
  std::mutex mutex_;
  std::map<std::size_t, Pool> pools_;
};

// Calls `work` with 0 to count - 1, on up to `threads` threads. After an error it starts no more
// calls. It returns the error of the lowest index, so that the same input gives the same error.
Result<> in_parallel(std::size_t count, std::size_t threads,
                     const std::function<Result<>(std::size_t)>& work);

// Atomically sets `value` to the greater of itself and `least`.
inline void raise_to(std::atomic<std::uint64_t>& value, std::uint64_t least) {
  for (std::uint64_t seen = value; seen < least && !value.compare_exchange_weak(seen, least);) {
  }
}

}  // namespace orderbase
