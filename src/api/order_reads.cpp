#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "api/cursor.h"
#include "api/handlers.h"
#include "api/replies.h"
#include "orders/limits.h"
#include "orders/order_json.h"
#include "store/refusals.h"

namespace orderbase::api {
namespace {

// Small enough for a page's first position to fit, whatever the limit.
constexpr std::uint64_t kMaxPage = std::numeric_limits<std::int64_t>::max() / kMaxPageSize;

struct Grouping {
  std::string_view name;
  CountBy by;
};

constexpr auto kGroupings = std::to_array<Grouping>({
    {"status", CountBy::kStatus},
    {"type", CountBy::kType},
    {"symbol", CountBy::kSymbol},
});

// A status that is not defined is a typing mistake, unless orders kept it from an older lifecycle.
Result<> check_statuses(const OrderFilter& filter, const Services& services) {
  for (const std::string& status : filter.statuses) {
    Result<> defined = services.options.lifecycle->check(status, "status");
    if (defined) continue;
    OrderFilter kept = filter;
    kept.statuses = {status};
    if (TRY(services.store.counts(kept, CountBy::kStatus)).empty()) return defined;
  }
  return {};
}

Result<OrderFilter> read_filter(const Query& query, const Services& services) {
  OrderFilter filter = TRY(query.order_filter(services.options.timezone));
  TRY(check_has_subject(filter));
  return filter;
}

Result<ListQuery> read_list_query(const Query& query, const Services& services) {
  ListQuery list;
  list.filter = TRY(read_filter(query, services));
  list.direction = TRY(query.direction());
  list.limit = TRY(query.limit());
  list.with_total = TRY(query.flag("total"));
  const std::optional<std::uint64_t> page = TRY(query.number("page", 1, kMaxPage));
  list.skip = (page.value_or(1) - 1) * list.limit;
  if (query.cursor().empty()) return list;
  if (page) return invalid_parameter("page", "cannot be given together with cursor");
  list.after = TRY(read_cursor(list, query.cursor()));
  return list;
}

std::optional<std::string> next_cursor(const ListQuery& query, const OrderPage& page) {
  if (!page.has_more) return std::nullopt;
  return make_cursor(query, {page.orders.back().created_at, page.orders.back().id});
}

// Of the shard that a list reads first.
Slot slot_for(const OrderFilter& filter) {
  for (const auto* name : {&filter.buyer, &filter.ref, &filter.seller}) {
    if (*name) return slot_of(**name);
  }
  return slot_of(filter.party.value());
}

}  // namespace

Result<> get_order(const Call& call) {
  const OrderId id = call.order_id();
  return call.read_store(slot_of(id), [id](const Services& services) -> Result<http::Response> {
    const Result<Order> order = services.store.get(id);
    if (!order) return order.error();
    return order_reply(*order);
  });
}

Result<> list_orders(const Call& call) {
  const ListQuery query = TRY(read_list_query(call.query, call.services));
  return call.read_store(slot_for(query.filter),
                         [query](const Services& services) -> Result<http::Response> {
                           TRY(check_statuses(query.filter, services));
                           const OrderPage page = TRY(services.store.list(query));
                           return json_reply([&](json::Writer& out) {
                             write_data(out.begin_object(), page.orders, write_order);
                             write_next_cursor(out, next_cursor(query, page));
                             if (page.total) out.key("total").number(*page.total);
                             out.end_object();
                           });
                         });
}

Result<> count_orders(const Call& call) {
  const std::string_view name = call.query.text("by").value_or("");
  const auto* grouping = std::ranges::find(kGroupings, name, &Grouping::name);
  if (grouping == kGroupings.end())
    return invalid_parameter("by", "must be status, type or symbol");
  const OrderFilter filter = TRY(read_list_query(call.query, call.services)).filter;
  const auto write_count = [grouping](json::Writer& out, const Count& count) {
    out.begin_object().escaped_key(grouping->name).string(count.value);
    out.key("count").number(count.count).end_object();
  };
  return call.read_store(slot_for(filter), [=](const Services& services) -> Result<http::Response> {
    TRY(check_statuses(filter, services));
    const std::vector<Count> counts = TRY(services.store.counts(filter, grouping->by));
    return json_reply([&](json::Writer& out) {
      write_data(out.begin_object(), counts, write_count);
      out.end_object();
    });
  });
}

}  // namespace orderbase::api
