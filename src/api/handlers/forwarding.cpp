// A standalone back office forwards to its server every request that needs the store.

#include <utility>

#include "api/access/guess_limit.h"
#include "api/handlers/handlers.h"
#include "api/request/replies.h"
#include "client/client.h"
#include "client/messages.h"

namespace orderbase::api {

Result<> forward_request(const Call& call, ForwardingContext& context) {
  const bool only_reads = call.request.method == "GET" || call.request.method == "HEAD";
  const bool is_poll = call.query.text("wait").has_value();
  if (is_poll) call.exchange.park();
  WorkerPool& pool = is_poll ? context.poll_pool : context.forward_pool;
  // It sends the caller's token and never its own, so the caller gains no rights.
  std::string fields = "X-Request-Id: " + call.exchange.info().id + "\r\n";
  // The server must count wrong tokens against the caller, not against this process's address.
  fields.append("X-Forwarded-For: ").append(call.exchange.info().peer).append("\r\n");
  const auto authorization = call.request.header("Authorization");
  if (authorization && call.role() != Role::kOpen)
    fields.append("Authorization: ").append(*authorization).append("\r\n");
  return pool.submit(
      call.exchange,
      [&upstream = context.upstream, to = call.exchange, request = std::move(call.request),
       only_reads, fields, is_anonymous = call.role() == Role::kOpen,
       stop = call.stop_on_interrupt()]() -> Result<> {
        Result<http::Reply> reply = upstream.forward(only_reads ? "GET" : request.method,
                                                     request.target, request.body, fields, stop);
        if (!reply && only_reads) reply.error().code = ErrorCode::kUnavailable;
        if (!reply && is_anonymous) reply.error().message = kNotReady;
        if (!reply) return reply.error();
        http::Response response{.status = reply->status, .body = std::move(reply->body)};
        if (response.status >= 400)
          response.error = client::body_or_error({response.status, response.body}).error().code;
        if (response.status == 503) response.headers.push_back({"Retry-After", "1"});
        if (response.status == 429)
          response.headers.push_back({"Retry-After", std::to_string(kGuessInterval.count())});
        if (response.status == 401)
          response.headers.push_back({"WWW-Authenticate", std::string(kChallenge)});
        post_reply(to, std::move(response));
        return {};
      });
}

}  // namespace orderbase::api
