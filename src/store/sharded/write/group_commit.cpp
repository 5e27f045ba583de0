#include "store/sharded/write/group_commit.h"

#include <algorithm>

#include "orders/command_json.h"
#include "store/sharded/relay/relay_marks.h"
#include "store/sharded/write/write_set.h"
#include "store/store.h"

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
  shards_->invalidate(std::move(cache_keys));
  if (committed) return;
  for (Member& member : members) member.result = committed.error();
}

void GroupCommit::attempt(Transaction& transaction, Shard shard, std::vector<Member>& members,
                          std::vector<std::string>& cache_keys) {
  std::vector<const Command*> commands;
  for (Member& member : members) {
    member.result.reset();
    for (const std::size_t index : member.sub_batch->commands)
      commands.push_back(&member.batch->commands[index]);
  }
  WriteSet write_set(transaction, commands, settings_.lifecycle, last_sequence_);
  // Skip ids now, because the relay may not have noticed the loss yet, and other servers may have
  // given the next ids to orders that were lost.
  if (heads_->has_lost_commits(shard, transaction.head().last_change))
    last_sequence_ += kSkippedSequences;
  std::size_t loaded_bytes = 0;
  for (Member& member : members) {
    if (loaded_bytes > settings_.max_batch_bytes / 4) break;
    member.result = decide_sub_batch(write_set, *member.batch, *member.sub_batch, loaded_bytes);
  }
  // Commit even if every command was a repeat, because the orders that they found may not be
  // durable yet.
  if (std::ranges::none_of(members, accepts_any, &Member::result)) return;
  std::vector<RecentOrders::Entry> written = write_set.write(shards_->shape);
  if (shards_->cache != nullptr) cache_keys = write_set.cache_keys();
  transaction.commit();
  sizes_.note(commands.size());
  shards_->recent_orders->add(std::move(written));
  heads_->note_commit(shard, transaction.head().last_change);
}

BatchResult GroupCommit::decide_sub_batch(WriteSet& write_set, const Batch& batch,
                                          const SubBatch& sub_batch,
                                          std::size_t& loaded_bytes) const {
  const std::size_t savepoint = write_set.savepoint();
  const std::size_t max_loaded_bytes = loaded_bytes + settings_.max_batch_bytes;
  const Timestamp now = settings_.clock();
  const bool is_caught_up = sub_batch.catch_up == CatchUp::kDone;
  std::vector<Result<Outcome>> outcomes;
  outcomes.reserve(sub_batch.commands.size());
  for (const std::size_t index : sub_batch.commands) {
    Result<Outcome>& outcome = outcomes.emplace_back(
        loaded_bytes > max_loaded_bytes
            ? Result<Outcome>(too_many_large_orders())
            : write_set.execute(batch.commands[index], batch, is_caught_up, now, loaded_bytes));
    if (outcome || !batch.atomic) continue;
    Error& error = outcome.error();
    write_set.roll_back(savepoint);
    if (error.order_id && !write_set.knows(*error.order_id)) hide_unstored_id(error);
    return in_batch(std::move(error), index);
  }
  return outcomes;
}

}  // namespace orderbase::sharded
