#include "store/sharded/write/sub_batch.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "orders/command_json.h"
#include "orders/decide.h"

namespace orderbase::sharded {
namespace {

// `buyer` and `seller` are null for a command that names its order by id.
struct Parties {
  Slot buyer_slot;
  const std::string* buyer = nullptr;
  const std::string* seller = nullptr;
};

Parties parties_of(const Command& command) {
  const auto of = [](const auto& order) {
    return Parties{slot_of(order.buyer), &order.buyer, &order.seller};
  };
  if (const auto* create = std::get_if<CreateOrder>(&command)) return of(*create);
  if (const auto* restore = std::get_if<RestoreOrder>(&command)) return of(restore->order);
  return {slot_of(id_in(command).value())};
}

// Makes the whole batch one sub-batch. A command with an invalid buyer stays in it, so that
// decide() refuses it for that reason.
Result<SubBatch> whole_batch(const Batch& batch, const Shards& shards) {
  std::optional<Parties> first;
  for (std::size_t i = 0; i < batch.commands.size(); ++i) {
    const Parties next = parties_of(batch.commands[i]);
    if (next.buyer != nullptr && !check_name(*next.buyer, "buyer")) continue;
    if (first && (next.buyer_slot != first->buyer_slot ||
                  (next.buyer && first->buyer && *next.buyer != *first->buyer))) {
      return in_batch(
          {ErrorCode::kUnsupported,
           "on a sharded store, an atomic batch takes the orders of one buyer only", "buyer"},
          i);
    }
    if (!first || first->buyer == nullptr) first = next;
  }
  SubBatch sub_batch{first ? shards.of_slot(first->buyer_slot) : 0};
  sub_batch.commands.resize(batch.commands.size());
  std::iota(sub_batch.commands.begin(), sub_batch.commands.end(), 0);
  if (std::ranges::any_of(batch.commands, requires_funds)) sub_batch.catch_up = CatchUp::kDue;
  return sub_batch;
}

class StageAssigner {
 public:
  // Returns the command's stage. Commands must be given in the batch's order.
  std::size_t take(const Command& command, const Parties& parties) {
    Account& buyer = accounts_[parties.buyer_slot];
    const bool checks_funds = requires_funds(command);
    const std::size_t after_credits =
        checks_funds ? std::max(buyer.after_credits, after_unknown_credits_) : 0;
    Account* seller = parties.seller ? &accounts_[slot_of(*parties.seller)] : nullptr;
    const std::size_t stage = std::max({buyer.last_stage, after_credits,
                                        seller != nullptr ? seller->after_checks : after_checks_});

    const auto note = [stage](std::size_t& after) { after = std::max(after, stage + 1); };
    buyer.last_stage = stage;
    note(seller != nullptr ? seller->after_credits : after_unknown_credits_);
    if (checks_funds) {
      note(buyer.after_checks);
      note(after_checks_);
    }
    return stage;
  }

 private:
  // For one slot: the stage of its last command as a buyer, and the first stages that follow its
  // credits and its checks of funds.
  struct Account {
    std::size_t last_stage = 0;
    std::size_t after_credits = 0;
    std::size_t after_checks = 0;
  };

  std::map<Slot, Account> accounts_;
  std::size_t after_unknown_credits_ = 0;
  std::size_t after_checks_ = 0;
};

}  // namespace

Result<std::vector<Stage>> split_batch(const Batch& batch, const Shards& shards) {
  if (batch.commands.empty()) return std::vector<Stage>();
  if (batch.atomic || batch.commands.size() == 1)
    return std::vector<Stage>(1, Stage(1, TRY(whole_batch(batch, shards))));

  const bool checks_funds = std::ranges::any_of(batch.commands, requires_funds);
  StageAssigner assigner;
  std::map<std::pair<std::size_t, Shard>, SubBatch> sub_batches;
  for (std::size_t i = 0; i < batch.commands.size(); ++i) {
    const Parties parties = parties_of(batch.commands[i]);
    const std::size_t stage = checks_funds ? assigner.take(batch.commands[i], parties) : 0;
    const Shard shard = shards.of_slot(parties.buyer_slot);
    SubBatch& sub_batch = sub_batches.try_emplace({stage, shard}, SubBatch{shard}).first->second;
    sub_batch.commands.push_back(i);
    if (requires_funds(batch.commands[i])) sub_batch.catch_up = CatchUp::kDue;
  }
  std::vector<Stage> stages(sub_batches.rbegin()->first.first + 1);
  for (auto& [key, sub_batch] : sub_batches) stages[key.first].push_back(std::move(sub_batch));
  return stages;
}

}  // namespace orderbase::sharded
