#include <stop_token>
#include <utility>

#include "api/handlers.h"
#include "api/replies.h"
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

}  // namespace orderbase::api
