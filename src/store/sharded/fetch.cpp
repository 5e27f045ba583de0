#include "store/sharded/fetch.h"

#include <algorithm>
#include <map>

#include "store/sharded/tables.h"

namespace orderbase::sharded {

void visit_orders(
    const Shards& shards, const std::vector<OrderId>& ids,
    const std::function<void(const std::vector<OrderId>&, const Shelf&, Session&)>& visit) {
  std::map<Shard, std::vector<OrderId>> by_shard;
  for (const OrderId id : ids) by_shard[shards.of_id(id)].push_back(id);
  for (auto& group : by_shard) {
    std::vector<OrderId>& own = group.second;
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    shards.read(group.first, View::kLatest,
                [&](Session& session) { visit(own, Shelf(session, kOrders, own), session); });
  }
}

}  // namespace orderbase::sharded
