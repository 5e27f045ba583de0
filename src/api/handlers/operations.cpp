// Health checks, and the routes that verify, rebuild and settle the store.

#include <stop_token>
#include <utility>

#include "api/handlers/cluster.h"
#include "api/handlers/handlers.h"
#include "api/request/replies.h"
#include "store/maintenance.h"

namespace orderbase::api {
namespace {

// Runs `job` in the maintenance pool, and stops it when the client leaves or the server stops.
template <typename Job>
Result<> run_maintenance(const StoreCall& call, Job job) {
  return call.context.maintenance_pool.submit(
      call.exchange,
      [&store = call.context.store, exchange = call.exchange, job = std::move(job),
       stop = call.stop_on_interrupt()]() -> Result<> {
        const auto report = TRY(job(store, stop));
        post_reply(exchange, json_reply([&](json::Writer& out) { write_report(out, report); }));
        return {};
      });
}

}  // namespace

Result<> report_health(const Call& call) {
  return call.reply({.body = R"({"status":"ok"})"});
}

Result<> report_readiness(const StoreCall& call) {
  if (call.context.stopping) return Error{ErrorCode::kUnavailable, "the server is stopping"};
  Result<> ready = check_ready(call.context, call.context.store);
  if (ready) return report_health(call);
  if (call.role() == Role::kOpen) ready.error().message = kNotReady;
  return ready;
}

Result<> verify_store(const StoreCall& call) {
  VerifyOptions options;
  if (TRY(call.query.flag("incremental"))) options.kind = VerifyKind::kIncremental;
  options.repairs = TRY(call.query.flag("repair"));
  options.rate = TRY(call.query.number("rate", 0, kMaxVerifyRate)).value_or(0);
  return run_maintenance(call, [options](Store& store, const std::stop_token& stop) {
    Result<VerifyReport> report = store.verify(stop, options);
    if (report) save_last_verify(store, options.kind, *report);
    return report;
  });
}

Result<> rebuild_store(const StoreCall& call) {
  const std::optional<std::string> party = TRY(call.query.name("party"));
  return run_maintenance(call, [party](Store& store, const std::stop_token& stop) {
    return store.rebuild(party, stop);
  });
}

Result<> settle_store(const StoreCall& call) {
  return call.context.feed_pools.at(0).submit(call.exchange,
                                              [&store = call.context.store, to = call.exchange,
                                               stop = call.stop_on_interrupt()]() -> Result<> {
                                                TRY(store.settle(stop));
                                                post_reply(to, {.body = "{}"});
                                                return {};
                                              });
}

}  // namespace orderbase::api
