#include <fmt/core.h>

#include "orders/decide.h"
#include "orders/order_json.h"
#include "store/sharded/engine/rows.h"
#include "store/sharded/read/reads.h"
#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kMaxCachedBytes = std::size_t{128} << 10;
constexpr std::size_t kMaxCachedOrders = 100;

std::string encode_page(const OrderPage& page) {
  std::string text = page.has_more ? "more" : "end";
  for (const Order& order : page.orders) text.append(1, '\n').append(document_of(order));
  return text;
}

std::optional<OrderPage> decode_page(std::string_view text) {
  const std::string_view ending = take_line(text);
  if (ending != "more" && ending != "end") return std::nullopt;
  OrderPage page{.has_more = ending == "more"};
  while (!text.empty()) {
    Result<Order> order = parse_exported(take_line(text));
    if (!order) return std::nullopt;
    page.orders.push_back(*std::move(order));
  }
  if (page.orders.empty() && page.has_more) return std::nullopt;
  return page;
}

template <typename Read>
OrderPage read_through(Cache& cache, const std::string& key, std::string_view field,
                       const Read& read) {
  const Cache::Entry entry = cache.find(key, field);
  if (std::optional<OrderPage> cached = decode_page(entry.value.value_or("")))
    return *std::move(cached);
  OrderPage page = read();
  if (entry.ticket.empty()) return page;
  if (const std::string text = encode_page(page); text.size() <= kMaxCachedBytes)
    cache.fill(key, field, entry.ticket, text);
  return page;
}

bool is_first_page(const ListQuery& query) {
  const OrderFilter& filter = query.filter;
  return filter.buyer.has_value() + filter.seller.has_value() + filter.party.has_value() == 1 &&
         filter.types.empty() && filter.symbols.empty() && filter.statuses.empty() &&
         !filter.created.from && !filter.created.to && !query.after && query.skip == 0 &&
         query.direction == Direction::kNewestFirst && !query.with_total &&
         query.limit <= kMaxCachedOrders;
}

}  // namespace

Order read_order(const Shards& shards, OrderId id) {
  const auto read = [&] {
    std::optional<Order> order = shards.read(
        shards.of_id(id), ReadMode::kLatest,
        [id](Session& session) { return OrderLoader(session, kOrders, {id}).find(id); });
    if (!order) throw Failure(order_not_found(id));
    OrderPage page;
    page.orders.push_back(*std::move(order));
    return page;
  };
  OrderPage page =
      shards.cache ? read_through(*shards.cache, order_cache_key(id), "order", read) : read();
  return std::move(page.orders.at(0));
}

OrderPage read_list(const Shards& shards, const ListQuery& query) {
  const OrderFilter& filter = query.filter;
  if (filter.ref) return list_by_ref(shards, query);
  if (filter.tag) return list_by_tag(shards, query);
  if (shards.cache == nullptr || !is_first_page(query)) return list_by_party(shards, query);
  const std::string party =
      filter.buyer.value_or(filter.seller.value_or(filter.party.value_or("")));
  const char* role = filter.buyer ? "buyer" : (filter.seller ? "seller" : "party");
  return read_through(*shards.cache, party_cache_key(party),
                      fmt::format("{}:{}", role, query.limit),
                      [&] { return list_by_party(shards, query); });
}

std::vector<Count> read_counts(const Shards& shards, const OrderFilter& filter, CountBy by) {
  if (filter.ref) return count_by_ref(shards, filter, by);
  return filter.tag ? count_by_tag(shards, filter, by) : count_by_party(shards, filter, by);
}

}  // namespace orderbase::sharded
