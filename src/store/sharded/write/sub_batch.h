#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "store/sharded/tables/policy_table.h"
#include "store/sharded/tables/shards.h"
#include "store/sharded/write/batch_refs.h"
#include "store/sharded/write/footprints.h"
#include "store/store.h"

namespace orderbase::sharded {

// A guard needs the buyer's entries and holds from other buyers' orders, which come through the
// relay. So the relay must catch up on that shard before the guard is checked.
enum class CatchUp : std::uint8_t {
  kNone,  // no guard is expected
  kDue,
  kDone,
  kFailed,
};

// What a sub-batch waits for. Most need only the last.
enum class WriteStep : std::uint8_t { kPlan, kClaim, kCatchUp, kCommit };

// The commands of a batch that go to one shard together.
struct SubBatch {
  Shard shard = 0;
  std::vector<std::size_t> commands;
  CatchUp catch_up = CatchUp::kNone;
  // The revision of the policy that its batch was split under, if that was split at all.
  std::optional<std::uint64_t> planned_under;
  RefClaim claim;  // if its batch has a ref
};

// The sub-batches of a stage may be written in any order, once all earlier stages are done.
using Stage = std::vector<SubBatch>;

// Makes an atomic batch, or a single command, one sub-batch. Refuses buyers that it can tell apart
// without reading their orders.
Result<SubBatch> whole_batch(const Batch& batch, const Shards& shards, const Policy& policy);
// The refusal of an atomic batch, at its first entry with another buyer.
Error several_buyers(const Batch& batch, std::size_t index);

// Splits these commands so that each buyer's stay in order. With `footprints`, one for each
// command, a guard also stays in order with the others' changes to its account.
std::vector<Stage> split_batch(const Batch& batch, std::span<const std::size_t> commands,
                               std::span<const Footprint> footprints, const Shards& shards,
                               const PolicyRevision& policy);

// Returns null for a command that names its order by id.
const std::string* buyer_named_in(const Command& command);

}  // namespace orderbase::sharded
