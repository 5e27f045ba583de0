#include "base/thread_pool.h"

#include <utility>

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
  pthread_setschedparam(pthread_self(), SCHED_IDLE, &none);  // a sandbox may refuse; it still works
}

void run_at_low_priority() {
  constexpr int kNicer = 5;
  const sched_param none{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &none);
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + kNicer);
}

}  // namespace orderbase
