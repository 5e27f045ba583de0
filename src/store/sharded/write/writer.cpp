#include "store/sharded/write/writer.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <numeric>
#include <thread>

#include "store/sharded/relay/relay_applier.h"

namespace orderbase::sharded {
namespace {

constexpr unsigned kCommitThreadsPerDatabase = 4;
constexpr unsigned kThreadsPerOtherStep = 2;
constexpr std::size_t kMaxPendingWrites = 32'768;
constexpr std::size_t kCommandsPerGroup = 2'000;
constexpr std::chrono::seconds kCatchUpTimeout(2);
constexpr std::chrono::milliseconds kPauseBetweenClaims(10);

}  // namespace

struct Writer::PendingWrite {
  Batch batch;
  OrderWriter::Done done;
  std::vector<Stage> stages;
  std::size_t next_stage = 0;
  std::atomic<std::size_t> chains = 0;
  std::vector<Result<Outcome>> outcomes;

  std::mutex mutex;                    // guards the next three members while a stage runs
  std::vector<std::size_t> unplanned;  // commands that are in no stage
  std::optional<Error> failure;
  bool has_results = false;

  // If one database is down, its commands are refused and the other results stand.
  BatchResult result() && {
    if (failure && (!has_results || failure->code == ErrorCode::kOutcomeUnknown)) return *failure;
    return std::move(outcomes);
  }
};

Writer::Writer(const Shards& shards, Heads& heads, PolicyTable& policies,
               GroupCommit::Settings settings)
    : shards_(&shards),
      heads_(&heads),
      policies_(&policies),
      commits_(shards, heads, policies, std::move(settings)),
      steps_{{{kThreadsPerOtherStep, shards.size()},
              {kThreadsPerOtherStep, shards.size()},
              {kThreadsPerOtherStep, shards.size()},
              {kCommitThreadsPerDatabase, shards.size()}}} {}

Writer::~Writer() {
  std::unique_lock lock(mutex_);
  is_idle_.wait(lock, [this] { return pending_writes_ == 0 && scheduled_queues_ == 0; });
}

void Writer::write(Batch batch, OrderWriter::Done done) {
  const auto pending = std::make_shared<PendingWrite>();
  if (batch.ref || batch.commands.size() == 1 || (batch.atomic && !batch.commands.empty())) {
    Result<SubBatch> whole = whole_batch(batch, *shards_, *policies_->last_seen().policy);
    if (!whole) return done(std::move(whole.error()));
    pending->stages.emplace_back().push_back(*std::move(whole));
  } else {
    pending->unplanned.resize(batch.commands.size());
    std::iota(pending->unplanned.begin(), pending->unplanned.end(), 0);
  }
  std::unique_lock lock(mutex_);
  const bool has_room = pending_writes_ < kMaxPendingWrites;
  pending_writes_ += has_room ? 1 : 0;
  lock.unlock();
  if (!has_room)
    return done(Error{ErrorCode::kOverloaded, "too many writes are waiting; try again"});

  pending->outcomes.resize(batch.commands.size());
  pending->batch = std::move(batch);
  pending->done = std::move(done);
  start_stage(pending);
}

void Writer::start_stage(const std::shared_ptr<PendingWrite>& pending) {
  if (!pending->unplanned.empty()) return plan(pending);
  if (pending->next_stage == pending->stages.size()) {
    pending->done(std::move(*pending).result());
    const std::scoped_lock lock(mutex_);
    if (--pending_writes_ == 0) is_idle_.notify_all();
    return;
  }
  std::map<std::size_t, std::vector<SubBatch>> by_database;
  for (SubBatch& sub_batch : pending->stages[pending->next_stage++])
    by_database[shards_->engine.database_of(sub_batch.shard)].push_back(std::move(sub_batch));
  pending->chains = by_database.size();
  for (auto& [database, sub_batches] : by_database) advance({pending, std::move(sub_batches)});
}

// Splits all the commands that are still to be decided. Only a batch that may meet a guard needs
// stages, and reads for them.
void Writer::plan(const std::shared_ptr<PendingWrite>& pending) {
  const Batch& batch = pending->batch;
  std::vector<std::size_t> commands = std::exchange(pending->unplanned, {});
  for (const Stage& stage : std::span(pending->stages).subspan(pending->next_stage)) {
    for (const SubBatch& later : stage)
      commands.insert(commands.end(), later.commands.begin(), later.commands.end());
  }
  std::ranges::sort(commands);
  pending->next_stage = 0;
  const PolicyRevision policy = policies_->last_seen();
  if (std::ranges::none_of(commands, [&](std::size_t index) {
        return may_meet_guard(batch.commands[index], *policy.policy);
      })) {
    pending->stages = split_batch(batch, commands, {}, *shards_, policy);
    return start_stage(pending);
  }
  const Shard shard = shards_->of_slot(buyer_slot_of(batch.commands[commands.front()]));
  Chain chain{pending};
  chain.sub_batches.push_back({shard, std::move(commands)});
  enqueue(std::move(chain), WriteStep::kPlan, shard);
}

// Queues the chain for the next step that its current sub-batch needs.
void Writer::advance(Chain chain) {
  const SubBatch& sub_batch = chain.sub_batches.back();
  const std::optional<BatchRef>& ref = chain.pending->batch.ref;
  WriteStep step = sub_batch.catch_up == CatchUp::kDue ? WriteStep::kCatchUp : WriteStep::kCommit;
  if (ref && sub_batch.claim.number == 0) step = WriteStep::kClaim;
  const Shard shard = step == WriteStep::kClaim ? shards_->of_name(ref->name) : sub_batch.shard;
  enqueue(std::move(chain), step, shard);
}

void Writer::enqueue(Chain chain, WriteStep step, Shard shard) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_of(step).by_shard[shard];
  queue.chains.push_back(std::move(chain));
  if (std::exchange(queue.is_scheduled, true)) return;
  ++scheduled_queues_;
  lock.unlock();
  schedule(step, shard);
}

// The submit cannot fail: a pool's queue has room for every shard, and holds each at most once.
void Writer::schedule(WriteStep step, Shard shard) {
  ThreadPool& pool = queues_of(step).pools.at(shards_->engine.database_of(shard));
  or_throw(pool.submit([this, step, shard] {
    Queue& queue = queues_of(step).by_shard[shard];
    run_step(step, shard, take_group(queue));
    std::unique_lock lock(mutex_);
    queue.is_scheduled = !queue.chains.empty();
    if (!queue.is_scheduled) {
      --scheduled_queues_;
      return is_idle_.notify_all();
    }
    lock.unlock();
    schedule(step, shard);
  }));
}

std::vector<Writer::Chain> Writer::take_group(Queue& queue) {
  const std::scoped_lock lock(mutex_);
  std::vector<Chain> group;
  for (std::size_t commands = 0; !queue.chains.empty() && commands < kCommandsPerGroup;) {
    commands +=
        group.emplace_back(std::move(queue.chains.front())).sub_batches.back().commands.size();
    queue.chains.pop_front();
  }
  return group;
}

void Writer::run_step(WriteStep step, Shard shard, std::vector<Chain> chains) {
  if (step == WriteStep::kCommit) return commit_group(shard, std::move(chains));
  if (step == WriteStep::kCatchUp) return catch_up_relay(shard, std::move(chains));
  if (step == WriteStep::kClaim) return claim_refs(shard, std::move(chains));
  for (const Chain& chain : chains) plan_stages(chain);
}

void Writer::plan_stages(const Chain& chain) {
  PendingWrite& pending = *chain.pending;
  const std::vector<std::size_t>& commands = chain.sub_batches.back().commands;
  const PolicyRevision policy = policies_->last_seen();
  const std::vector<Footprint> footprints = read_footprints(
      *shards_, pending.batch, commands, *policy.policy, commits_.settings().max_batch_bytes);
  pending.stages = split_batch(pending.batch, commands, footprints, *shards_, policy);
  start_stage(chain.pending);
}

void Writer::claim_refs(Shard shard, std::vector<Chain> chains) {
  std::vector<ClaimRequest> requests;
  requests.reserve(chains.size());
  for (Chain& chain : chains) {
    SubBatch& sub_batch = chain.sub_batches.back();
    requests.push_back({&*chain.pending->batch.ref, sub_batch.shard, &sub_batch.claim});
  }
  const Result<> claimed = guarded<void>(
      [&] { claim_batch_refs(*shards_, shard, requests, commits_.settings().clock()); });
  bool must_wait = false;
  for (std::size_t i = 0; i < chains.size(); ++i) {
    // Whatever became of its claim, the batch has written nothing.
    if (!claimed)
      requests[i].answer = BatchResult(Error{ErrorCode::kUnavailable, claimed.error().message});
    if (requests[i].answer) {
      record_result(std::move(chains[i]), *std::move(requests[i].answer));
    } else {
      must_wait = must_wait || requests[i].claim->number == 0;
      advance(std::move(chains[i]));
    }
  }
  if (must_wait) std::this_thread::sleep_for(kPauseBetweenClaims);
}

// Runs the relay for this shard on this thread, so that it does not depend on another server.
void Writer::catch_up_relay(Shard shard, std::vector<Chain> chains) {
  const SteadyClock::time_point deadline = SteadyClock::now() + kCatchUpTimeout;
  const Result<> caught_up =
      guarded<void>([&] { catch_up(*shards_, {shard}, heads_->fetch(), deadline); });
  for (Chain& chain : chains) {
    chain.sub_batches.back().catch_up = caught_up ? CatchUp::kDone : CatchUp::kFailed;
    advance(std::move(chain));
  }
}

void Writer::commit_group(Shard shard, std::vector<Chain> chains) {
  std::vector<GroupCommit::Member> members;
  members.reserve(chains.size());
  for (Chain& chain : chains) members.push_back({&chain.pending->batch, &chain.sub_batches.back()});
  commits_.run(shard, members);
  for (std::size_t i = 0; i < chains.size(); ++i) {
    if (members[i].result) {
      record_result(std::move(chains[i]), *std::move(members[i].result));
    } else {
      redo(std::move(chains[i]), members[i].redo);
    }
  }
}

void Writer::redo(Chain chain, WriteStep step) {
  SubBatch& sub_batch = chain.sub_batches.back();
  if (step == WriteStep::kClaim) sub_batch.claim.number = 0;
  if (step == WriteStep::kCatchUp) sub_batch.catch_up = CatchUp::kDue;
  if (step != WriteStep::kPlan) return advance(std::move(chain));
  {
    std::vector<std::size_t>& unplanned = chain.pending->unplanned;
    const std::scoped_lock lock(chain.pending->mutex);
    unplanned.insert(unplanned.end(), sub_batch.commands.begin(), sub_batch.commands.end());
  }
  finish_sub_batch(std::move(chain));
}

void Writer::record_result(Chain chain, BatchResult result) {
  PendingWrite& pending = *chain.pending;
  const std::vector<std::size_t>& commands = chain.sub_batches.back().commands;
  if (result && pending.batch.atomic) {
    pending.outcomes = std::move(*result);
  } else {
    for (std::size_t i = 0; i < commands.size(); ++i)
      pending.outcomes[commands[i]] = result ? std::move((*result)[i]) : result.error();
  }
  {
    const std::scoped_lock lock(pending.mutex);
    pending.has_results = pending.has_results || result;
    if (!result && (!pending.failure || result.error().code == ErrorCode::kOutcomeUnknown))
      pending.failure = std::move(result.error());
  }
  finish_sub_batch(std::move(chain));
}

void Writer::finish_sub_batch(Chain chain) {
  chain.sub_batches.pop_back();
  if (!chain.sub_batches.empty()) return advance(std::move(chain));
  if (--chain.pending->chains == 0) start_stage(chain.pending);
}

}  // namespace orderbase::sharded
