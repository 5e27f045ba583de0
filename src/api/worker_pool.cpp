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

Result<> WorkerPool::submit(http::Exchange exchange, Job job) {
  return threads_.submit([exchange = std::move(exchange), job = std::move(job)] {
    if (exchange.is_abandoned()) return;
    if (const Result<> done = attempt(job); !done) post_reply(exchange, error_reply(done.error()));
  });
}

}  // namespace orderbase::api
