#pragma once

#include <functional>
#include <vector>

#include "store/sharded/shards.h"
#include "store/sharded/shelf.h"

namespace orderbase::sharded {

// Calls `visit` for each shard that some of the ids belong to, with those ids and their orders. It
// may be called for a shard again, after a passing failure.
void visit_orders(
    const Shards& shards, const std::vector<OrderId>& ids,
    const std::function<void(const std::vector<OrderId>&, const Shelf&, Session&)>& visit);

}  // namespace orderbase::sharded
