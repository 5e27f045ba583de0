#pragma once

#include <memory>
#include <vector>

#include "store/harness/stores.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/tables/tables.h"

// Stores on the servers that tests/e2e/mysql_servers.py or mongodb_servers.py starts.
namespace orderbase {

// With this shape a few dozen orders have summaries at every level, and some are too large to keep.
inline constexpr sharded::SummaryShape kTinyShape{2, 1, 120};

// Returns no kinds unless one of those two programs runs the tests.
std::vector<StoreKind> sharded_kinds();

// Each value of `opening.folder` names a separate store, with three shards.
std::unique_ptr<sharded::Engine> open_engine(const Opening& opening);
// Opens a store that runs no relay. Unlike in sharded_kinds(), reads do not let it catch up.
Result<std::unique_ptr<Store>> open_unsettled(const Opening& opening,
                                              const sharded::SummaryShape& shape);

}  // namespace orderbase
