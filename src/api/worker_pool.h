#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/result.h"
#include "http/exchange.h"

namespace orderbase::api {

// Threads for the part of a request that would hold up other connections.
class WorkerPool {
 public:
  // Posts the answer to its exchange, or returns the error to refuse it with.
  using Job = std::function<Result<>()>;

  WorkerPool(unsigned threads, std::size_t max_waiting);

  // kOverloaded when too many jobs are waiting.
  Result<> submit(http::Exchange exchange, Job job);

  // Waits for the jobs that are running. The others are never run.
  void stop() { threads_.clear(); }

 private:
  struct Waiting {
    http::Exchange exchange;
    Job job;
  };

  void work(const std::stop_token& stop);

  std::size_t max_waiting_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<Waiting> waiting_;
  std::vector<std::jthread> threads_;
};

}  // namespace orderbase::api
