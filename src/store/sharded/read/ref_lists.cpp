#include <algorithm>

#include "store/queries.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/read/matching_orders.h"
#include "store/sharded/read/reads.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kRefsAtOnce = 1000;

bool may_match(const OrderFilter& filter, const Row& row) {
  const auto created_at = static_cast<Timestamp>(number_in(row[RefCell::kCreatedAt]));
  return matches_parties(filter, text_in(row[RefCell::kBuyer]), text_in(row[RefCell::kSeller])) &&
         created_at >= filter.created.from.value_or(0) &&
         created_at < filter.created.to.value_or(kLatestTime + 1);
}

// Returns the orders that match the filter's immutable fields, which the ref's rows hold.
std::vector<OrderKey> candidates_of(const Shards& shards, const OrderFilter& filter) {
  Scan scan{filter.buyer ? &kRefs : &kRefLookup, {.prefix = {*filter.ref}}, kRefsAtOnce};
  if (filter.buyer) scan.range.prefix.emplace_back(*filter.buyer);
  const Shard shard = shards.of_name(filter.buyer.value_or(*filter.ref));
  return shards.read(shard, ReadMode::kLatest, [&](Session& session) {
    std::vector<OrderKey> keys;
    RowCursor rows(session, scan);
    while (const Row* row = rows.next()) {
      if (!may_match(filter, *row)) continue;
      keys.push_back({static_cast<Timestamp>(number_in((*row)[RefCell::kCreatedAt])),
                      number_in((*row)[RefCell::kId])});
    }
    return keys;
  });
}

}  // namespace

OrderPage list_by_ref(const Shards& shards, const ListQuery& query) {
  const OrderFilter& filter = query.filter;
  std::vector<OrderKey> keys = candidates_of(shards, filter);
  const bool all_match =
      filter.types.empty() && filter.symbols.empty() && filter.statuses.empty() && !filter.tag;
  if (!all_match && (query.with_total || query.skip > 0)) {
    std::vector<OrderKey> matching;
    visit_matches(shards, filter, keys, [&](const Order& order) {
      matching.push_back({order.created_at, order.id});
      return true;
    });
    keys = std::move(matching);
  }
  OrderPage page;
  if (query.with_total) page.total = keys.size();

  const auto precedes = [&query](const OrderKey& one, const OrderKey& other) {
    return query.direction == Direction::kOldestFirst ? one < other : other < one;
  };
  if (query.after) std::erase_if(keys, [&](auto& key) { return !precedes(*query.after, key); });
  std::ranges::sort(keys, precedes);
  PageBudget budget;
  const std::size_t skipped = std::min<std::uint64_t>(query.skip, keys.size());
  fill_page(shards, query, std::span(keys).subspan(skipped), budget, page);
  return page;
}

std::vector<Count> count_by_ref(const Shards& shards, const OrderFilter& filter, CountBy by) {
  CountsByValue by_value;
  visit_matches(shards, filter, candidates_of(shards, filter), [&](const Order& order) {
    ++by_value[by == CountBy::kStatus ? order.status()
                                      : (by == CountBy::kType ? order.type : order.symbol)];
    return true;
  });
  return counts_in(by_value);
}

}  // namespace orderbase::sharded
