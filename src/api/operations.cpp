#include <stop_token>
#include <utility>

#include "api/handlers.h"
#include "api/replies.h"
#include "client/client.h"
#include "client/messages.h"
#include "store/last_verify.h"
#include "store/report_json.h"

namespace orderbase::api {
namespace {

// The reason names hosts and files, which is not for everyone.
constexpr std::string_view kNotReady = "the server is not ready; ask with a token to see why";

// Runs `job` on a worker, and stops it when the client leaves or the server stops.
template <typename Job>
Result<> maintain(const Call& call, Job job) {
  return call.services.maintenance.submit(
      call.exchange,
      [&store = call.services.store, exchange = call.exchange, job = std::move(job),
       stop = call.stop_on_interrupt()]() -> Result<> {
        const auto report = TRY(job(store, stop));
        post_reply(exchange, json_reply([&](json::Writer& out) { write_report(out, report); }));
        return {};
      });
}

}  // namespace

Result<> report_health(const DeskCall& call) {
  return call.reply({.body = R"({"status":"ok"})"});
}

Result<> report_readiness(const Call& call) {
  if (call.services.stopping) return Error{ErrorCode::kUnavailable, "the server is stopping"};
  Result<> ready = call.services.store.check_ready();
  if (ready) return report_health(call);
  if (call.role() == Role::kOpen) ready.error().message = kNotReady;
  return ready;
}

Result<> verify_store(const Call& call) {
  VerifyOptions options;
  if (TRY(call.query.flag("incremental"))) options.kind = VerifyKind::kIncremental;
  options.repairs = TRY(call.query.flag("repair"));
  options.rate = TRY(call.query.number("rate", 0, kMaxVerifyRate)).value_or(0);
  return maintain(call, [options](Store& store, const std::stop_token& stop) {
    Result<VerifyReport> report = store.verify(stop, options);
    if (report) remember_verify(store, options.kind, *report);
    return report;
  });
}

Result<> rebuild_store(const Call& call) {
  const std::optional<std::string> party = TRY(call.query.name("party"));
  return maintain(call, [party](Store& store, const std::stop_token& stop) {
    return store.rebuild(party, stop);
  });
}

Result<> settle_store(const Call& call) {
  return call.services.feed_readers.at(0).submit(call.exchange,
                                                 [&store = call.services.store, to = call.exchange,
                                                  stop = call.stop_on_interrupt()]() -> Result<> {
                                                   TRY(store.settle(stop));
                                                   post_reply(to, {.body = "{}"});
                                                   return {};
                                                 });
}

Result<> pass_on(const DeskCall& call, LoneDesk& desk) {
  const bool only_reads = call.request.method == "GET" || call.request.method == "HEAD";
  const bool is_poll = call.query.text("wait").has_value();
  if (is_poll) call.exchange.park();
  WorkerPool& pool = is_poll ? desk.pollers : desk.couriers;
  // The caller's token and never our own, so that the server gives it only its own rights.
  std::string fields = "X-Request-Id: " + call.exchange.visit().id + "\r\n";
  if (const auto authorization = call.request.header("Authorization"))
    fields.append("Authorization: ").append(*authorization).append("\r\n");
  return pool.submit(
      call.exchange,
      [&upstream = desk.upstream, to = call.exchange, request = std::move(call.request), only_reads,
       fields, is_stranger = call.role() == Role::kOpen,
       stop = call.stop_on_interrupt()]() -> Result<> {
        Result<http::Reply> reply = upstream.forward(only_reads ? "GET" : request.method,
                                                     request.target, request.body, fields, stop);
        if (!reply && only_reads) reply.error().code = ErrorCode::kUnavailable;
        if (!reply && is_stranger) reply.error().message = kNotReady;
        if (!reply) return reply.error();
        http::Response response{.status = reply->status, .body = std::move(reply->body)};
        if (response.status >= 400)
          response.error = client::body_or_error({response.status, response.body}).error().code;
        if (response.status == 503) response.headers.push_back({"Retry-After", "1"});
        if (response.status == 401)
          response.headers.push_back({"WWW-Authenticate", std::string(kChallenge)});
        post_reply(to, std::move(response));
        return {};
      });
}

}  // namespace orderbase::api
