#include "api/asking.h"
#include "api/cursor.h"
#include "api/search_filter.h"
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
  if (page.has_more) cursor = make_cursor(query, backoffice::Place::of(page.orders.back()));
  return json_reply([&](json::Writer& out) {
    write_data(out.begin_object(), page.orders, write_order);
    write_next_cursor(out, cursor);
    if (page.total) out.key("total").number(*page.total);
    write_freshness(out, answer.freshness);
    out.end_object();
  });
}

}  // namespace

Result<> search_orders(const DeskCall& call) {
  const SearchQuery query = TRY(read_search(call.query, call.desk.options.timezone));
  return ask_office(call.desk, call.exchange,
                    [&desk = call.desk, to = call.exchange, query,
                     stop = call.stop_on_interrupt()](backoffice::BackOffice& office) -> Result<> {
                      TRY(check_searched_statuses(desk, query.filter, stop));
                      post_reply(to, search_reply(query, TRY(office.search(query, stop))));
                      return {};
                    });
}

}  // namespace orderbase::api
