#include "store/sharded/read/matching_orders.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kMatchesAtOnce = 100;
// A larger document is read by itself, when its turn comes.
constexpr std::size_t kMaxPrefetchedBytes = std::size_t{64} << 10;

std::map<OrderId, Cell> prefetch_documents(const Shards& shards, std::span<const OrderKey> keys) {
  std::map<Shard, std::vector<Key>> by_shard;
  for (const OrderKey& key : keys) by_shard[shards.of_id(key.id)].push_back({key.id});
  std::map<OrderId, Cell> documents;
  for (auto& [shard, ids] : by_shard) {
    const Lookup lookup{&kOrders, std::move(ids), kMaxPrefetchedBytes};
    const auto read = [&lookup](Session& session) { return session.read(lookup); };
    for (Row& row : shards.read(shard, ReadMode::kLatest, read))
      documents[number_in(row[OrderCell::kId])] = std::move(row[OrderCell::kDocument]);
  }
  return documents;
}

std::optional<Order> order_from(const Shards& shards, OrderId id,
                                const std::map<OrderId, Cell>& documents) {
  const auto found = documents.find(id);
  if (found == documents.end()) return std::nullopt;
  if (!is_left_out(found->second)) return parse_document(id, text_in(found->second));
  return shards.read(shards.of_id(id), ReadMode::kLatest, [id](Session& session) {
    return OrderLoader(session, kOrders, {id}).find(id);
  });
}

}  // namespace

bool matches_parties(const OrderFilter& filter, const std::string& buyer,
                     const std::string& seller) {
  return (!filter.buyer || filter.buyer == buyer) && (!filter.seller || filter.seller == seller) &&
         (!filter.party || filter.party == buyer || filter.party == seller);
}

void visit_matches(const Shards& shards, const OrderFilter& filter, std::span<const OrderKey> keys,
                   const std::function<bool(Order)>& visit) {
  while (!keys.empty()) {
    const std::span<const OrderKey> part = keys.first(std::min(keys.size(), kMatchesAtOnce));
    keys = keys.subspan(part.size());
    const std::map<OrderId, Cell> documents = prefetch_documents(shards, part);
    for (const OrderKey& key : part) {
      std::optional<Order> order = order_from(shards, key.id, documents);
      if (order && filter.matches(*order) && !visit(*std::move(order))) return;
    }
  }
}

void fill_page(const Shards& shards, const ListQuery& query, std::span<const OrderKey> keys,
               PageBudget& budget, OrderPage& page) {
  visit_matches(shards, query.filter, keys, [&](Order order) {
    page.has_more = page.orders.size() == query.limit || !budget.admits(order);
    if (!page.has_more) page.orders.push_back(std::move(order));
    return !page.has_more;
  });
}

std::vector<Count> counts_in(const CountsByValue& by_value) {
  std::vector<Count> counts;
  counts.reserve(by_value.size());
  for (const auto& [value, count] : by_value) counts.push_back({value, count});
  return counts;
}

}  // namespace orderbase::sharded
