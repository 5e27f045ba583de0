#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "store/sharded/tables/shards.h"
#include "store/store.h"

namespace orderbase::sharded {

// A check of funds needs the buyer's entries as a seller, which can be credits or debits and come
// through the relay. So the relay must catch up on that shard before the check is decided.
enum class CatchUp : std::uint8_t {
  kNone,  // it is not needed, or it has failed
  kDue,
  kDone,
};

// The commands of a batch that go to one shard together.
struct SubBatch {
  Shard shard = 0;
  std::vector<std::size_t> commands;
  CatchUp catch_up = CatchUp::kNone;
};

// The sub-batches of a stage may be written in any order, once all earlier stages are done.
using Stage = std::vector<SubBatch>;

// Splits a batch so that each buyer's commands stay in order, and a check of funds stays in order
// with the batch's other changes to that balance. Refuses an atomic batch of several buyers.
Result<std::vector<Stage>> split_batch(const Batch& batch, const Shards& shards);

}  // namespace orderbase::sharded
