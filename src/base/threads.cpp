#include "base/threads.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

namespace orderbase {

ThreadPool::ThreadPool(unsigned threads, std::size_t max_waiting) : max_waiting_(max_waiting) {
  for (unsigned i = 0; i < threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

Result<> ThreadPool::submit(Job job) {
  std::unique_lock lock(mutex_);
  if (waiting_.size() >= max_waiting_) {
    return Error{ErrorCode::kOverloaded, "too many such requests are waiting; try again"};
  }
  waiting_.push_back(std::move(job));
  lock.unlock();
  has_work_.notify_one();
  return {};
}

void ThreadPool::work(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, stop, [this] { return !waiting_.empty(); });
    if (stop.stop_requested()) return;
    const Job job = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    job();
  }
}

bool pause_for(std::chrono::steady_clock::duration time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  if (time.count() > 0)
    std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

void run_only_when_idle() {
  const sched_param none{};
  // A sandbox may refuse, which is harmless.
  pthread_setschedparam(pthread_self(), SCHED_IDLE, &none);
}

void run_at_low_priority() {
  constexpr int kNiceIncrement = 10;
  const sched_param none{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &none);
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + kNiceIncrement);
}

Result<> in_parallel(std::size_t count, std::size_t threads,
                     const std::function<Result<>(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::map<std::size_t, Error> errors;
  const auto run_calls = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      const Result<> done = work(index);
      if (done) continue;
      next = count;
      const std::scoped_lock lock(mutex);
      errors.emplace(index, done.error());
    }
  };
  std::vector<std::future<void>> workers;
  for (std::size_t i = 1; i < std::min(threads, count); ++i) {
    workers.push_back(std::async(std::launch::async, run_calls));
  }
  run_calls();
  for (std::future<void>& worker : workers) worker.get();
  return errors.empty() ? Result<>() : errors.begin()->second;
}

}  // namespace orderbase
