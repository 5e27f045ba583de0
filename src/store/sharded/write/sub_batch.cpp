#include "store/sharded/write/sub_batch.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "orders/command_json.h"

namespace orderbase::sharded {
namespace {

class StageAssigner {
 public:
  // Returns the command's stage. Commands must be given in the batch's order.
  std::size_t take(const Footprint& command) {
    SlotStages& buyer = slots_[command.buyer];
    std::size_t stage = std::max(buyer.last_stage, command.is_guarded ? buyer.after_credits : 0);
    for (const Slot other : command.others) stage = std::max(stage, slots_[other].after_guards);

    const auto note = [stage](std::size_t& after) { after = std::max(after, stage + 1); };
    buyer.last_stage = stage;
    for (const Slot other : command.others) note(slots_[other].after_credits);
    if (command.is_guarded) note(buyer.after_guards);
    return stage;
  }

 private:
  // For one slot: the stage of its last command as a buyer, and the first stages that follow its
  // relayed changes and its guards.
  struct SlotStages {
    std::size_t last_stage = 0;
    std::size_t after_credits = 0;
    std::size_t after_guards = 0;
  };

  std::map<Slot, SlotStages> slots_;
};

}  // namespace

const std::string* buyer_named_in(const Command& command) {
  if (const auto* create = std::get_if<CreateOrder>(&command)) return &create->buyer;
  const auto* restore = std::get_if<RestoreOrder>(&command);
  return restore != nullptr ? &restore->order.buyer : nullptr;
}

Error several_buyers(const Batch& batch, std::size_t index) {
  return in_batch({ErrorCode::kUnsupported,
                   "on a sharded store, an atomic batch takes the orders of one buyer only",
                   buyer_named_in(batch.commands[index]) != nullptr ? "buyer" : "id"},
                  index);
}

// A command with an invalid buyer stays in the sub-batch, so that decide() refuses it for that
// reason.
Result<SubBatch> whole_batch(const Batch& batch, const Shards& shards, const Policy& policy) {
  SubBatch sub_batch;
  std::optional<Slot> slot;
  const std::string* first_buyer = nullptr;
  for (std::size_t i = 0; i < batch.commands.size(); ++i) {
    const Command& command = batch.commands[i];
    const std::string* buyer = buyer_named_in(command);
    if (buyer != nullptr && !check_name(*buyer, "buyer")) continue;
    const Slot next = buyer_slot_of(command);
    if (slot.value_or(next) != next ||
        (buyer != nullptr && first_buyer != nullptr && *buyer != *first_buyer))
      return several_buyers(batch, i);
    slot = next;
    if (buyer != nullptr) first_buyer = buyer;
    if (expects_guard(command, policy)) sub_batch.catch_up = CatchUp::kDue;
  }
  sub_batch.shard = shards.of_slot(slot.value_or(0));
  sub_batch.commands.resize(batch.commands.size());
  std::iota(sub_batch.commands.begin(), sub_batch.commands.end(), 0);
  return sub_batch;
}

std::vector<Stage> split_batch(const Batch& batch, std::span<const std::size_t> commands,
                               std::span<const Footprint> footprints, const Shards& shards,
                               const PolicyRevision& policy) {
  StageAssigner assigner;
  std::map<std::pair<std::size_t, Shard>, SubBatch> sub_batches;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const Command& command = batch.commands[commands[i]];
    const std::size_t stage = footprints.empty() ? 0 : assigner.take(footprints[i]);
    const Shard shard = shards.of_slot(buyer_slot_of(command));
    SubBatch& sub_batch = sub_batches[{stage, shard}];
    sub_batch.commands.push_back(commands[i]);
    if (!footprints.empty() && expects_guard(command, *policy.policy))
      sub_batch.catch_up = CatchUp::kDue;
  }
  std::vector<Stage> stages;
  for (auto& [key, sub_batch] : sub_batches) {
    sub_batch.shard = key.second;
    sub_batch.planned_under = policy.number;
    stages.resize(key.first + 1);
    stages.back().push_back(std::move(sub_batch));
  }
  return stages;
}

}  // namespace orderbase::sharded
