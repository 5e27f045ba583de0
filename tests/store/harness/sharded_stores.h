#pragma once

#include <memory>
#include <vector>

#include "store/harness/stores.h"
#include "store/sharded/engine.h"
#include "store/sharded/shape.h"

// Stores on the servers that tests/e2e/mysql_servers.py or mongodb_servers.py starts.
namespace orderbase {

// So small that a few dozen orders have summaries at every level, some of them too large to keep.
inline constexpr sharded::Shape kTinyShape{2, 1, 120};

// None, unless one of those programs runs the tests.
std::vector<StoreKind> sharded_kinds();

// Each folder stands for a store of its own, of three shards.
std::unique_ptr<sharded::Engine> open_engine(const Opening& opening);
// Unlike those of sharded_kinds(), its writes do not wait for the relay, and it runs none.
Result<std::unique_ptr<Store>> open_unsettled(const Opening& opening, const sharded::Shape& shape);

}  // namespace orderbase
