#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "store/sharded/shards.h"
#include "store/store.h"

namespace orderbase::sharded {

// Whether the relay has brought a shard its parties' entries as sellers, from before a batch. They
// can be debits as well as credits, so no check of funds can do without them.
enum class Relayed : std::uint8_t { kNotNeeded, kAwaited, kArrived, kLate };

// Commands of a batch that go to one shard together.
struct Portion {
  Shard shard = 0;
  std::vector<std::size_t> commands;
  Relayed relayed = Relayed::kNotNeeded;
};

// The portions of a stage may be written in any order, once those before it are.
using Stage = std::vector<Portion>;

// Keeps each buyer's commands in order, and a check of funds in order with whatever else the batch
// does to that balance. Refuses an atomic batch of several buyers.
Result<std::vector<Stage>> divide_batch(const Batch& batch, const Shards& shards);

}  // namespace orderbase::sharded
