#include "base/thread_pool.h"

#include <utility>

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

}  // namespace orderbase
