#pragma once

#include <span>
#include <vector>

#include "store/ref_search.h"
#include "store/sharded/shards.h"

namespace orderbase::sharded {

// Reads the refs' shards only.
std::vector<OtherBuyer> read_other_buyers(const Shards& shards, std::span<const RefKey> keys);

}  // namespace orderbase::sharded
