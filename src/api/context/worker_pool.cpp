#include "api/context/worker_pool.h"

#include <algorithm>
#include <exception>
#include <string>
#include <thread>
#include <utility>

#include "api/request/replies.h"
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

unsigned io_threads() {
  constexpr unsigned kMaxThreads = 16;
  return std::clamp(std::thread::hardware_concurrency(), 1U, kMaxThreads);
}

Result<> WorkerPool::submit(http::Exchange exchange, Job job) {
  return threads_.submit([exchange = std::move(exchange), job = std::move(job)] {
    if (exchange.is_abandoned()) return;
    if (const Result<> done = attempt(job); !done) post_reply(exchange, error_reply(done.error()));
  });
}

}  // namespace orderbase::api
