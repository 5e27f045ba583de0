#pragma once

#include <vector>

#include "store/queries.h"
#include "store/sharded/shards.h"

namespace orderbase::sharded {

// For a filter without a ref. They read one shard.
OrderPage list_by_party(const Shards& shards, const ListQuery& query);
std::vector<Count> count_by_party(const Shards& shards, const OrderFilter& filter, CountBy by);

// They read the ref's shard, or the buyer's if one is named, and then those of its orders.
OrderPage list_by_ref(const Shards& shards, const ListQuery& query);
std::vector<Count> count_by_ref(const Shards& shards, const OrderFilter& filter, CountBy by);

}  // namespace orderbase::sharded
