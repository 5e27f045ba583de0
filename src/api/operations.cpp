#include <stop_token>
#include <utility>

#include "api/handlers.h"
#include "api/replies.h"
#include "store/report_json.h"

namespace orderbase::api {
namespace {

// Runs `job` on a worker, and stops it when the client leaves or the server stops.
template <typename Job>
Result<> maintain(const Call& call, Job job) {
  const std::stop_source stop;
  call.exchange.on_interrupt([stop](const http::Exchange& /*exchange*/) { stop.request_stop(); });
  return call.services.maintenance.submit(
      call.exchange,
      [&store = call.services.store, exchange = call.exchange, job = std::move(job),
       stop]() -> Result<> {
        const auto report = TRY(job(store, stop.get_token()));
        post_reply(exchange, json_reply([&](json::Writer& out) { write_report(out, report); }));
        return {};
      });
}

}  // namespace

Result<> report_health(const Call& call) {
  return call.reply({.body = R"({"status":"ok"})"});
}

Result<> report_readiness(const Call& call) {
  if (call.services.stopping) return Error{ErrorCode::kUnavailable, "the server is stopping"};
  TRY(call.services.store.check_ready());
  return report_health(call);
}

Result<> verify_store(const Call& call) {
  return maintain(call,
                  [](Store& store, const std::stop_token& stop) { return store.verify(stop); });
}

Result<> rebuild_store(const Call& call) {
  const std::optional<std::string> party = TRY(call.query.name("party"));
  return maintain(call, [party](Store& store, const std::stop_token& stop) {
    return store.rebuild(party, stop);
  });
}

}  // namespace orderbase::api
