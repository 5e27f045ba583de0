#include "api/asking.h"

#include <utility>

#include "base/thread_pool.h"

namespace orderbase::api {

Result<> ask_office(Desk& desk, const http::Exchange& exchange, OfficeJob job) {
  if (desk.office == nullptr) {
    return Error{
        ErrorCode::kUnsupported,
        desk.options.store_kind == "embedded"
            ? "this server runs with --no-backoffice; ask one that `orderbase backoffice` runs"
            : "a sharded store's back office is apart; ask one that `orderbase backoffice` runs"};
  }
  return desk.analysts.submit(exchange, [&office = *desk.office, job = std::move(job)] {
    run_only_when_idle();
    return job(office);
  });
}

Result<> check_searched_statuses(const Desk& desk, const backoffice::Filter& filter,
                                 const std::stop_token& stop) {
  if (!desk.options.lifecycle) return {};
  for (const std::string& status : filter.statuses) {
    Result<> defined = desk.options.lifecycle->check(status, "status");
    if (defined) continue;
    backoffice::SearchQuery kept{.limit = 1};
    kept.filter.statuses = {status};
    kept.filter.created.from = filter.created.from;
    if (TRY(desk.office->search(kept, stop)).value.orders.empty()) return defined;
  }
  return {};
}

std::string lag_seconds(const backoffice::Freshness& freshness) {
  return freshness.lag_ms == 0 ? "0" : Decimal(freshness.lag_ms, 3).to_string();
}

void write_freshness(json::Writer& out, const backoffice::Freshness& freshness) {
  out.key("caught_up").boolean(freshness.is_whole()).key("lag_seconds").raw(lag_seconds(freshness));
}

}  // namespace orderbase::api
