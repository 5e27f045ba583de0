#pragma once

#include <cstddef>
#include <functional>

#include "base/result.h"
#include "base/thread_pool.h"
#include "http/exchange.h"

namespace orderbase::api {

// Threads for the part of a request that would hold up other connections.
class WorkerPool {
 public:
  // Posts the answer to its exchange, or returns the error to refuse it with.
  using Job = std::function<Result<>()>;

  WorkerPool(unsigned threads, std::size_t max_waiting) : threads_(threads, max_waiting) {}

  // kOverloaded when too many jobs are waiting. A job is dropped if its exchange is abandoned
  // first.
  Result<> submit(http::Exchange exchange, Job job);

  // Waits for the jobs that are running. The others are never run.
  void stop() { threads_.stop(); }

 private:
  ThreadPool threads_;
};

}  // namespace orderbase::api
