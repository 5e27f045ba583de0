#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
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

  // kOverloaded when too many jobs are waiting.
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

// Returns false as soon as a stop is requested.
bool pause_for(std::chrono::steady_clock::duration time, const std::stop_token& stop);

// From now on, the calling thread gives way at once to any ordinary one that wants its processor.
void run_only_when_idle();
// From now on, it gets a third as much of a busy processor as an ordinary one.
void run_at_low_priority();

}  // namespace orderbase
