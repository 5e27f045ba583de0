#include "store/sharded/write/group_commit.h"

#include <algorithm>
#include <set>

#include "orders/command_json.h"
#include "orders/decide.h"
#include "store/sharded/relay/relay_marks.h"
#include "store/sharded/write/write_set.h"
#include "store/store.h"

namespace orderbase::sharded {
namespace {

bool accepts_any(const std::optional<BatchResult>& result) {
  return result && *result &&
         std::ranges::any_of(**result, [](const Result<Outcome>& one) { return one.has_value(); });
}

// Buyers of one slot can be told apart only once the orders that are named by id have been read.
Result<> check_one_buyer(const Batch& batch, const WriteSet& write_set) {
  const std::string* first = nullptr;
  for (std::size_t i = 0; i < batch.commands.size(); ++i) {
    const std::string* buyer = buyer_named_in(batch.commands[i]);
    if (buyer == nullptr) buyer = write_set.buyer_of(id_in(batch.commands[i]).value());
    if (buyer == nullptr || (first != nullptr && *buyer == *first) || !check_name(*buyer, "buyer"))
      continue;
    if (first != nullptr) return several_buyers(batch, i);
    first = buyer;
  }
  return {};
}

// The try that stored a repeated batch may have failed to invalidate the cache.
void add_repeated_cache_keys(Transaction& transaction, const std::vector<OrderId>& ids,
                             std::vector<std::string>& cache_keys) {
  Lookup orders{.table = &kOrders, .max_text_bytes = 0};
  for (const OrderId id : ids) {
    cache_keys.push_back(order_cache_key(id));
    orders.keys.push_back({id});
  }
  for (const Row& row : transaction.read(orders))
    cache_keys.push_back(party_cache_key(text_in(row[OrderCell::kBuyer])));
}

}  // namespace

// What one try of the transaction has read and decided.
struct GroupCommit::Attempt {
  WriteSet& write_set;
  PolicyRevision policy;
  BatchRefRows batch_refs;
  std::size_t loaded_bytes = 0;
  std::vector<OrderId> repeated_ids;
};

GroupCommit::GroupCommit(const Shards& shards, Heads& heads, PolicyTable& policies,
                         Settings settings)
    : shards_(&shards),
      heads_(&heads),
      policies_(&policies),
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
  std::set<std::string> batch_refs;
  for (Member& member : members) {
    member = {member.batch, member.sub_batch};
    if (member.batch->ref) batch_refs.insert(member.batch->ref->name);
    for (const std::size_t index : member.sub_batch->commands)
      commands.push_back(&member.batch->commands[index]);
  }
  WriteSet write_set(*shards_, shard, transaction, commands, last_sequence_);
  // Skip ids now, because the relay may not have noticed the loss yet, and other servers may have
  // given the next ids to orders that were lost.
  if (heads_->has_lost_commits(shard, transaction.head().last_change))
    last_sequence_ += kSkippedSequences;
  Attempt open{write_set, policies_->in_force(transaction),
               BatchRefRows(transaction, batch_refs, settings_.clock())};
  for (Member& member : members) {
    if (open.loaded_bytes > settings_.max_batch_bytes / 4) break;
    decide(open, member);
  }
  // Commit even if every command was a repeat, because the orders that they found may not be
  // durable yet.
  if (std::ranges::none_of(members, accepts_any, &Member::result) && !open.batch_refs.has_edits())
    return;
  std::vector<RecentOrders::Entry> written = write_set.write();
  open.batch_refs.write();
  if (shards_->cache != nullptr) {
    cache_keys = write_set.cache_keys();
    if (!open.repeated_ids.empty())
      add_repeated_cache_keys(transaction, open.repeated_ids, cache_keys);
  }
  transaction.commit();
  sizes_.note(commands.size());
  shards_->recent_orders->add(std::move(written));
  heads_->note_commit(shard, transaction.head().last_change);
}

void GroupCommit::decide(Attempt& open, Member& member) const {
  const Batch& batch = *member.batch;
  const SubBatch& sub_batch = *member.sub_batch;
  if (open.policy.number > sub_batch.planned_under.value_or(open.policy.number) &&
      open.policy.policy->has_floors()) {
    member.redo = WriteStep::kPlan;
    return;
  }
  if (const Result<> alone = batch.atomic ? check_one_buyer(batch, open.write_set) : Result<>();
      !alone) {
    member.result = BatchResult(alone.error());
    return;
  }
  if (batch.ref) member.result = open.batch_refs.repeat(*batch.ref);
  if (member.result) {
    if (!*member.result) return;
    for (const Result<Outcome>& outcome : **member.result) open.repeated_ids.push_back(outcome->id);
    return;
  }
  if (batch.ref && sub_batch.claim.number <= open.batch_refs.at(batch.ref->name).revoked_claim) {
    member.redo = WriteStep::kClaim;
    return;
  }
  const Timestamp now = settings_.clock();
  member.result = decide_commands(open, member, now);
  if (!member.result) {
    member.redo = WriteStep::kCatchUp;
  } else if (batch.ref && *member.result) {
    open.batch_refs.add_receipt(*batch.ref, **member.result, now);
  }
}

// Returns nothing, with nothing decided, if a guard needs the relay to catch up first.
std::optional<BatchResult> GroupCommit::decide_commands(Attempt& open, const Member& member,
                                                        Timestamp now) const {
  const Batch& batch = *member.batch;
  WriteSet& write_set = open.write_set;
  const std::size_t savepoint = write_set.savepoint();
  const std::size_t max_loaded_bytes = open.loaded_bytes + settings_.max_batch_bytes;
  const DecisionContext context{batch, settings_.lifecycle, *open.policy.policy, now};
  std::vector<Result<Outcome>> outcomes;
  outcomes.reserve(member.sub_batch->commands.size());
  for (const std::size_t index : member.sub_batch->commands) {
    const bool is_too_large = open.loaded_bytes > max_loaded_bytes;
    Result<Outcome>& outcome = outcomes.emplace_back(
        is_too_large ? Result<Outcome>(too_many_large_orders())
                     : write_set.execute(batch.commands[index], context, member.sub_batch->catch_up,
                                         open.loaded_bytes));
    const bool needs_catch_up = !is_too_large && write_set.needs_catch_up();
    if (outcome || !(batch.atomic || needs_catch_up)) continue;
    write_set.roll_back(savepoint);
    if (needs_catch_up) return std::nullopt;
    Error& error = outcome.error();
    if (error.order_id && write_set.buyer_of(*error.order_id) == nullptr) hide_unstored_id(error);
    return BatchResult(in_batch(std::move(error), index));
  }
  return BatchResult(std::move(outcomes));
}

}  // namespace orderbase::sharded
