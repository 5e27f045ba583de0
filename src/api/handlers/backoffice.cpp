// GET /v1/search, and the helpers that reports and exports share with it.

#include "api/handlers/backoffice.h"

#include <utility>

#include "api/request/cursor.h"
#include "api/request/query.h"
#include "base/threads.h"
#include "orders/order_json.h"

namespace orderbase::api {
namespace {

using backoffice::SearchQuery;

Result<backoffice::SortBy> read_search_sort(const Query& query) {
  const std::string_view given = query.text("sort").value_or("created_at");
  if (given == "created_at") return backoffice::SortBy::kCreatedAt;
  if (given == "amount") return backoffice::SortBy::kAmount;
  return invalid_parameter("sort", "must be created_at or amount, not " + excerpt(given));
}

Result<SearchQuery> read_search(const Query& query, const TimeZone& zone) {
  SearchQuery search{.filter = TRY(read_search_filter(query, zone))};
  search.sort = TRY(read_search_sort(query));
  search.ascending = TRY(query.direction()) == Direction::kOldestFirst;
  search.limit = TRY(query.limit());
  search.with_total = TRY(query.flag("total"));
  const std::optional<std::uint64_t> page =
      TRY(query.number("page", 1, backoffice::kMaxPageDepth / search.limit));
  search.skip = (page.value_or(1) - 1) * search.limit;
  if (query.cursor().empty()) return search;
  if (page) return invalid_parameter("page", "cannot be given together with cursor");
  search.after = TRY(read_cursor(search, query.cursor()));
  return search;
}

http::Response search_reply(const SearchQuery& query, const backoffice::Answer<OrderPage>& answer) {
  const OrderPage& page = answer.value;
  std::optional<std::string> cursor;
  if (page.has_more) cursor = make_cursor(query, backoffice::SortKey::of(page.orders.back()));
  return json_reply([&](json::Writer& out) {
    write_data(out.begin_object(), page.orders, write_order);
    write_next_cursor(out, cursor);
    if (page.total) out.key("total").number(*page.total);
    write_freshness(out, answer.freshness);
    out.end_object();
  });
}

}  // namespace

Result<> use_backoffice(ServerContext& context, const http::Exchange& exchange, BackOfficeJob job) {
  if (context.office == nullptr) {
    return Error{
        ErrorCode::kUnsupported,
        context.options.store_kind == "embedded"
            ? "this server runs with --no-backoffice; ask one that `orderbase backoffice` runs"
            : "a sharded store's back office is apart; ask one that `orderbase backoffice` runs"};
  }
  return context.report_pool.submit(exchange, [&office = *context.office, job = std::move(job)] {
    run_only_when_idle();
    return job(office);
  });
}

Result<> check_searched_statuses(const ServerContext& context, const backoffice::Filter& filter,
                                 const std::stop_token& stop) {
  if (!context.options.lifecycle) return {};
  for (const std::string& status : filter.statuses) {
    Result<> defined = context.options.lifecycle->check(status, "status");
    if (defined) continue;
    backoffice::SearchQuery kept{.limit = 1};
    kept.filter.statuses = {status};
    kept.filter.created.from = filter.created.from;
    if (TRY(context.office->search(kept, stop)).value.orders.empty()) return defined;
  }
  return {};
}

void write_freshness(json::Writer& out, const backoffice::Freshness& freshness) {
  out.key("caught_up")
      .boolean(freshness.is_complete())
      .key("lag_seconds")
      .raw(seconds_text(freshness.lag_ms));
}

Result<> search_orders(const Call& call) {
  const SearchQuery query = TRY(read_search(call.query, call.context.options.timezone));
  return use_backoffice(
      call.context, call.exchange,
      [&context = call.context, to = call.exchange, query,
       stop = call.stop_on_interrupt()](backoffice::BackOffice& office) -> Result<> {
        TRY(check_searched_statuses(context, query.filter, stop));
        post_reply(to, search_reply(query, TRY(office.search(query, stop))));
        return {};
      });
}

}  // namespace orderbase::api
