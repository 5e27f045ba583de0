#include "store/sharded/group_commit.h"

#include <algorithm>

#include "orders/command_json.h"
#include "store/refusals.h"
#include "store/sharded/relay_marks.h"
#include "store/sharded/workspace.h"

namespace orderbase::sharded {
namespace {

bool accepts_any(const std::optional<BatchResult>& result) {
  return result && *result &&
         std::ranges::any_of(**result, [](const Result<Outcome>& one) { return one.has_value(); });
}

}  // namespace

GroupCommit::GroupCommit(const Shards& shards, Heads& heads, Settings settings)
    : shards_(&shards),
      heads_(&heads),
      settings_(std::move(settings)),
      last_sequence_(settings_.first_sequence) {}

void GroupCommit::run(Shard shard, std::vector<Member>& members) {
  std::vector<std::string> cache_keys;
  const Result<> committed = guarded<void>([&] {
    shards_->write(shard, [&](Transaction& open) { attempt(open, shard, members, cache_keys); });
  });
  shards_->forget(std::move(cache_keys));
  if (committed) return;
  for (Member& member : members) member.result = committed.error();
}

void GroupCommit::attempt(Transaction& transaction, Shard shard, std::vector<Member>& members,
                          std::vector<std::string>& cache_keys) {
  std::vector<const Command*> commands;
  for (Member& member : members) {
    member.result.reset();
    for (const std::size_t index : member.portion->commands)
      commands.push_back(&member.batch->commands[index]);
  }
  Workspace workspace(transaction, commands, settings_.lifecycle, last_sequence_);
  // The relay may not have noticed yet, and other servers may have given out the next ids.
  if (heads_->has_gone_back(shard, transaction.head().last_change))
    last_sequence_ += kSkippedSequences;
  std::size_t weight = 0;
  for (Member& member : members) {
    if (weight > settings_.max_batch_bytes / 4) break;
    member.result = decide_portion(workspace, *member.batch, *member.portion, weight);
  }
  // Even a repeat commits, because what it found may not have reached the disk yet.
  if (std::ranges::none_of(members, accepts_any, &Member::result)) return;
  std::vector<Outbox::Letter> letters = workspace.write(shards_->shape);
  if (shards_->cache != nullptr) cache_keys = workspace.cache_keys();
  transaction.commit();
  sizes_.note(commands.size());
  shards_->outbox->add(std::move(letters));
  heads_->note_commit(shard, transaction.head().last_change);
}

BatchResult GroupCommit::decide_portion(Workspace& workspace, const Batch& batch,
                                        const Portion& portion, std::size_t& weight) const {
  const std::size_t savepoint = workspace.savepoint();
  const std::size_t most_weight = weight + settings_.max_batch_bytes;
  const Timestamp now = settings_.clock();
  std::vector<Result<Outcome>> outcomes;
  outcomes.reserve(portion.commands.size());
  for (const std::size_t index : portion.commands) {
    Result<Outcome>& outcome = outcomes.emplace_back(
        weight > most_weight
            ? Result<Outcome>(too_many_large_orders())
            : workspace.execute(batch.commands[index], batch, portion.relayed, now, weight));
    if (outcome || !batch.atomic) continue;
    Error& error = outcome.error();
    workspace.roll_back(savepoint);
    if (error.order_id && !workspace.knows(*error.order_id)) disown_new_id(error);
    return in_batch(std::move(error), index);
  }
  return outcomes;
}

}  // namespace orderbase::sharded
