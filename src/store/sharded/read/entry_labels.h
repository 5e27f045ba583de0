#pragma once

#include <span>
#include <string>

#include "store/queries.h"
#include "store/sharded/engine/engine.h"

namespace orderbase::sharded {

// Gives each of a party's entries its order's ref and type. Ledger rows do not repeat those,
// because the party's shard has the order, a copy or a stub. The session must be the one that read
// the entries.
void add_refs_and_types(Session& session, const std::string& party, std::span<LedgerEntry> entries);

}  // namespace orderbase::sharded
