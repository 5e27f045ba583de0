#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "orders/policy.h"
#include "store/sharded/tables/shards.h"
#include "store/store.h"

// Which accounts a command may change, and whether its buyer may be guarded. A batch is planned
// from this, so that its guards see the commands before them and none after them.
namespace orderbase::sharded {

struct Footprint {
  Slot buyer = 0;
  std::vector<Slot> others;  // of the seller, and of the legs' parties
  bool is_guarded = false;
};

Slot buyer_slot_of(const Command& command);

// These two need no stored order. The first tells whether a guard is likely, and the second whether
// one is possible.
bool expects_guard(const Command& command, const Policy& policy);
bool may_meet_guard(const Command& command, const Policy& policy);

// Returns a footprint for each of these commands of the batch. It blocks while it reads the orders
// that they update, up to `max_bytes` in each shard.
std::vector<Footprint> read_footprints(const Shards& shards, const Batch& batch,
                                       std::span<const std::size_t> commands, const Policy& policy,
                                       std::size_t max_bytes);

}  // namespace orderbase::sharded
