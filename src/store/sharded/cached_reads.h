#pragma once

#include "store/queries.h"
#include "store/sharded/shards.h"

// The reads that go through the cache, if there is one.
namespace orderbase::sharded {

Order read_order(const Shards& shards, OrderId id);
// Only a party's newest orders, without a filter or a total, are cached.
OrderPage read_list(const Shards& shards, const ListQuery& query);

}  // namespace orderbase::sharded
