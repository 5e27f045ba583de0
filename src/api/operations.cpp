#include <stop_token>
#include <utility>

#include "api/handlers.h"
#include "api/replies.h"
#include "client/client.h"
#include "store/last_verify.h"
#include "store/report_json.h"

namespace orderbase::api {
namespace {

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
  TRY(call.services.store.check_ready());
  return report_health(call);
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
  WorkerPool& pool = call.query.text("wait") ? desk.pollers : desk.couriers;
  return pool.submit(
      call.exchange,
      [&upstream = desk.upstream, to = call.exchange, request = std::move(call.request), only_reads,
       stop = call.stop_on_interrupt()]() -> Result<> {
        Result<http::Reply> reply = upstream.forward(only_reads ? "GET" : request.method,
                                                     request.target, request.body, stop);
        if (!reply && only_reads) reply.error().code = ErrorCode::kUnavailable;
        if (!reply) return reply.error();
        http::Response response{.status = reply->status, .body = std::move(reply->body)};
        if (response.status == 503) response.headers.push_back({"Retry-After", "1"});
        post_reply(to, std::move(response));
        return {};
      });
}

}  // namespace orderbase::api
