#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "orders/order.h"
#include "store/sharded/tables/heads.h"
#include "store/sharded/tables/shards.h"

// The orders that await their expiry. Each shard's head has the earliest time in its table, so the
// sweep reads only the shards that have a due order. These functions throw a Failure.
namespace orderbase::sharded {

// Returns the value that the head's `next_due` should have.
std::uint64_t read_next_due(Session& session);
// A transaction that has written to kDue must call this before its commit.
void update_next_due(Transaction& transaction);

// Takes an even share from each shard that has due orders. While a database is down, its failure is
// thrown only if the others have none.
std::vector<OrderId> read_due_orders(const Shards& shards, Heads& heads, Timestamp now,
                                     std::size_t limit);

}  // namespace orderbase::sharded
