#pragma once

#include <utility>

#include "api/handlers/handlers.h"
#include "api/request/replies.h"
#include "counters/counters.h"

// Helpers that the routes of counters and of boards share.
namespace orderbase::api {

inline Result<> check_has_counters(const StoreCall& call) {
  if (call.context.counters != nullptr) return {};
  return Error{ErrorCode::kUnsupported,
               "on a sharded store, counters and boards need a server with --redis"};
}

// Runs `job` in the counter pool, and replies with its result.
template <typename Job>
Result<> use_counters(const StoreCall& call, Job job) {
  TRY(check_has_counters(call));
  return call.context.counter_pool.submit(
      call.exchange,
      [&counters = *call.context.counters, to = call.exchange, job = std::move(job)]() -> Result<> {
        post_reply(to, TRY(job(counters)));
        return {};
      });
}

// Parses the body and applies it as a write. The reply says whether its ref was a repeat.
template <typename Parse>
Result<> parse_and_write(const StoreCall& call, Parse parse) {
  TRY(check_has_counters(call));
  return call.parse_then(std::move(parse), [](StoreContext& context, const http::Exchange& to,
                                              Role /*role*/, auto&& write) {
    context.counters->write(
        std::forward<decltype(write)>(write), [to](const Result<counters::Outcome>& outcome) {
          if (!outcome) return post_reply(to, error_reply(outcome.error()));
          const bool is_new = *outcome == counters::Outcome::kApplied;
          post_reply(to, {.body = is_new ? R"({"result":"applied"})" : R"({"result":"repeated"})"});
        });
    return Result<>();
  });
}

inline Result<> write_deletion(const StoreCall& call, counters::Write write) {
  TRY(check_has_counters(call));
  call.context.counters->write(
      std::move(write), [to = call.exchange](const Result<counters::Outcome>& outcome) {
        post_reply(to, outcome ? http::Response{.status = 204} : error_reply(outcome.error()));
      });
  return {};
}

}  // namespace orderbase::api
