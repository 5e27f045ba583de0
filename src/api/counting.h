#pragma once

#include <utility>

#include "api/handlers.h"
#include "api/replies.h"
#include "counters/counters.h"

// What the routes of counters and of boards share.
namespace orderbase::api {

// Answers with what `job` makes of the counters, on another thread.
template <typename Job>
Result<> ask_counters(const Call& call, Job job) {
  return call.services.counter_readers.submit(
      call.exchange,
      [&counters = call.services.counters, to = call.exchange, job = std::move(job)]() -> Result<> {
        post_reply(to, TRY(job(counters)));
        return {};
      });
}

// Writes what `parse` makes of the body, and answers whether its ref was new.
template <typename Parse>
Result<> parse_and_write(const Call& call, Parse parse) {
  return call.parse_then(std::move(parse), [](Services& services, const http::Exchange& to,
                                              auto&& write) {
    services.counters.write(
        std::forward<decltype(write)>(write), [to](const Result<counters::Outcome>& outcome) {
          if (!outcome) return post_reply(to, error_reply(outcome.error()));
          const bool is_new = *outcome == counters::Outcome::kApplied;
          post_reply(to, {.body = is_new ? R"({"result":"applied"})" : R"({"result":"repeated"})"});
        });
    return Result<>();
  });
}

inline Result<> write_deletion(const Call& call, counters::Write write) {
  call.services.counters.write(
      std::move(write), [to = call.exchange](const Result<counters::Outcome>& outcome) {
        post_reply(to, outcome ? http::Response{.status = 204} : error_reply(outcome.error()));
      });
  return {};
}

}  // namespace orderbase::api
