#include "api/worker_pool.h"

#include <exception>
#include <string>
#include <utility>

#include "api/replies.h"
#include "base/log.h"

namespace orderbase::api {
namespace {

Result<> attempt(const WorkerPool::Job& job) {
  try {
    return job();
  } catch (const std::exception& failure) {
    log_error(std::string("a request failed: ") + failure.what());
    return Error{ErrorCode::kOutcomeUnknown, std::string("the server failed: ") + failure.what()};
  }
}

}  // namespace

WorkerPool::WorkerPool(unsigned threads, std::size_t max_waiting) : max_waiting_(max_waiting) {
  for (unsigned i = 0; i < threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

Result<> WorkerPool::submit(http::Exchange exchange, Job job) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() >= max_waiting_) {
    return Error{ErrorCode::kOverloaded, "too many such requests are waiting; try again"};
  }
  waiting_.push_back({std::move(exchange), std::move(job)});
  has_work_.notify_one();
  return {};
}

void WorkerPool::work(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, stop, [this] { return !waiting_.empty(); });
    if (stop.stop_requested()) return;
    const Waiting next = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    if (const Result<> done = attempt(next.job); !done) {
      post_reply(next.exchange, error_reply(done.error()));
    }
  }
}

}  // namespace orderbase::api
