#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/queries.h"
#include "store/sharded/engine.h"

// The session is a snapshot or a transaction of the party's shard.
namespace orderbase::sharded {

std::vector<Balance> read_balances(Session& session, const std::string& party,
                                   std::optional<Timestamp> before);
LedgerPage read_entries(Session& session, const LedgerQuery& query);

}  // namespace orderbase::sharded
