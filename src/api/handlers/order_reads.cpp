#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "api/handlers/handlers.h"
#include "api/request/cursor.h"
#include "api/request/replies.h"
#include "orders/limits.h"
#include "orders/order_json.h"
#include "store/store.h"

namespace orderbase::api {
namespace {

// With this bound, the offset of a page fits in 63 bits for any limit.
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

// Refuses a status that the lifecycle lacks as a typing mistake, unless some order still has it
// from an older lifecycle.
Result<> check_statuses(const OrderFilter& filter, const StoreContext& context) {
  for (const std::string& status : filter.statuses) {
    Result<> defined = context.options.lifecycle->check(status, "status");
    if (defined) continue;
    OrderFilter kept = filter;
    kept.statuses = {status};
    if (TRY(context.store.counts(kept, CountBy::kStatus)).empty()) return defined;
  }
  return {};
}

Result<OrderFilter> read_filter(const Query& query, const StoreContext& context) {
  OrderFilter filter = TRY(query.order_filter(context.options.timezone));
  TRY(check_list_filter(filter));
  return filter;
}

Result<ListQuery> read_list_query(const Query& query, const StoreContext& context) {
  ListQuery list;
  list.filter = TRY(read_filter(query, context));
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

// Returns a slot of the shard that the list reads first, which chooses the pool.
Slot slot_for(const OrderFilter& filter) {
  for (const auto* name : {&filter.buyer, &filter.ref, &filter.tag, &filter.seller}) {
    if (*name) return slot_of(**name);
  }
  return slot_of(filter.party.value());
}

}  // namespace

Result<> get_order(const StoreCall& call) {
  const OrderId id = call.order_id();
  return call.read_store(slot_of(id), [id](const StoreContext& context) -> Result<http::Response> {
    const Result<Order> order = context.store.get(id);
    if (!order) return order.error();
    return order_reply(*order);
  });
}

Result<> list_orders(const StoreCall& call) {
  const ListQuery query = TRY(read_list_query(call.query, call.context));
  return call.read_store(slot_for(query.filter),
                         [query](const StoreContext& context) -> Result<http::Response> {
                           TRY(check_statuses(query.filter, context));
                           const OrderPage page = TRY(context.store.list(query));
                           return json_reply([&](json::Writer& out) {
                             write_data(out.begin_object(), page.orders, write_order);
                             write_next_cursor(out, next_cursor(query, page));
                             if (page.total) out.key("total").number(*page.total);
                             out.end_object();
                           });
                         });
}

Result<> count_orders(const StoreCall& call) {
  const std::string_view name = call.query.text("by").value_or("");
  const auto* grouping = std::ranges::find(kGroupings, name, &Grouping::name);
  if (grouping == kGroupings.end())
    return invalid_parameter("by", "must be status, type or symbol");
  const OrderFilter filter = TRY(read_list_query(call.query, call.context)).filter;
  const auto write_count = [grouping](json::Writer& out, const Count& count) {
    out.begin_object().escaped_key(grouping->name).string(count.value);
    out.key("count").number(count.count).end_object();
  };
  return call.read_store(
      slot_for(filter), [=](const StoreContext& context) -> Result<http::Response> {
        TRY(check_statuses(filter, context));
        const std::vector<Count> counts = TRY(context.store.counts(filter, grouping->by));
        return json_reply([&](json::Writer& out) {
          write_data(out.begin_object(), counts, write_count);
          out.end_object();
        });
      });
}

}  // namespace orderbase::api
