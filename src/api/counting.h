#pragma once

#include <utility>

#include "api/handlers.h"
#include "api/replies.h"
#include "counters/counters.h"

// What the routes of counters and of boards share.
namespace orderbase::api {

inline Result<> check_has_counters(const Call& call) {
  if (call.services.counters != nullptr) return {};
  return Error{ErrorCode::kUnsupported,
               "on a sharded store, counters and boards need a server with --redis"};
}

// Answers with what `job` makes of the counters, on another thread.
template <typename Job>
Result<> ask_counters(const Call& call, Job job) {
  TRY(check_has_counters(call));
  return call.services.counter_readers.submit(
      call.exchange,
      [&counters = *call.services.counters, to = call.exchange,
       job = std::move(job)]() -> Result<> {
        post_reply(to, TRY(job(counters)));
        return {};
      });
}

// Writes what `parse` makes of the body, and answers whether its ref was new.
template <typename Parse>
Result<> parse_and_write(const Call& call, Parse parse) {
  TRY(check_has_counters(call));
  return call.parse_then(std::move(parse), [](Services& services, const http::Exchange& to,
                                              auto&& write) {
    services.counters->write(
        std::forward<decltype(write)>(write), [to](const Result<counters::Outcome>& outcome) {
          if (!outcome) return post_reply(to, error_reply(outcome.error()));
          const bool is_new = *outcome == counters::Outcome::kApplied;
          post_reply(to, {.body = is_new ? R"({"result":"applied"})" : R"({"result":"repeated"})"});
        });
    return Result<>();
  });
}

inline Result<> write_deletion(const Call& call, counters::Write write) {
  TRY(check_has_counters(call));
  call.services.counters->write(
      std::move(write), [to = call.exchange](const Result<counters::Outcome>& outcome) {
        post_reply(to, outcome ? http::Response{.status = 204} : error_reply(outcome.error()));
      });
  return {};
}

}  // namespace orderbase::api
