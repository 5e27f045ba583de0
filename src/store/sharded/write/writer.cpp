#include "store/sharded/write/writer.h"

#include <algorithm>
#include <atomic>
#include <map>

#include "store/sharded/relay/relay_applier.h"

namespace orderbase::sharded {
namespace {

constexpr unsigned kCommitThreadsPerDatabase = 4;
constexpr unsigned kCatchUpThreadsPerDatabase = 2;
constexpr std::size_t kMaxPendingWrites = 32'768;
constexpr std::size_t kCommandsPerGroup = 2'000;
constexpr std::chrono::seconds kCatchUpTimeout(2);

}  // namespace

struct Writer::PendingWrite {
  Batch batch;
  OrderWriter::Done done;
  std::vector<Stage> stages;
  std::size_t next_stage = 0;
  std::atomic<std::size_t> chains = 0;
  std::vector<Result<Outcome>> outcomes;

  std::mutex mutex;  // guards the next two members
  std::optional<Error> failure;
  bool has_results = false;

  // If one database is down, its commands are refused and the other results stand.
  BatchResult result() && {
    if (failure && (!has_results || failure->code == ErrorCode::kOutcomeUnknown)) return *failure;
    return std::move(outcomes);
  }
};

Writer::Writer(const Shards& shards, Heads& heads, GroupCommit::Settings settings)
    : shards_(&shards),
      heads_(&heads),
      commits_(shards, heads, std::move(settings)),
      to_commit_(shards.size()),
      to_await_relay_(shards.size()),
      commit_pools_(kCommitThreadsPerDatabase, shards.size()),
      catch_up_pools_(kCatchUpThreadsPerDatabase, shards.size()) {}

Writer::~Writer() {
  std::unique_lock lock(mutex_);
  is_idle_.wait(lock, [this] {
    return pending_writes_ == 0 && std::ranges::none_of(to_commit_, &Queue::is_scheduled) &&
           std::ranges::none_of(to_await_relay_, &Queue::is_scheduled);
  });
}

void Writer::write(Batch batch, OrderWriter::Done done) {
  Result<std::vector<Stage>> stages = split_batch(batch, *shards_);
  if (!stages) return done(std::move(stages.error()));
  std::unique_lock lock(mutex_);
  const bool has_room = pending_writes_ < kMaxPendingWrites;
  pending_writes_ += has_room ? 1 : 0;
  lock.unlock();
  if (!has_room)
    return done(Error{ErrorCode::kOverloaded, "too many writes are waiting; try again"});

  const auto pending = std::make_shared<PendingWrite>();
  pending->outcomes.resize(batch.commands.size());
  pending->batch = std::move(batch);
  pending->done = std::move(done);
  pending->stages = *std::move(stages);
  start_stage(pending);
}

void Writer::start_stage(const std::shared_ptr<PendingWrite>& pending) {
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
  for (auto& [database, sub_batches] : by_database) enqueue({pending, std::move(sub_batches)});
}

void Writer::enqueue(Chain chain) {
  const Shard shard = chain.sub_batches.back().shard;
  const bool awaits_relay = chain.sub_batches.back().catch_up == CatchUp::kDue;
  std::unique_lock lock(mutex_);
  Queue& queue = (awaits_relay ? to_await_relay_ : to_commit_)[shard];
  queue.chains.push_back(std::move(chain));
  if (std::exchange(queue.is_scheduled, true)) return;
  lock.unlock();
  schedule(shard, awaits_relay);
}

// The submit cannot fail: a pool's queue has room for every shard, and holds each at most once.
void Writer::schedule(Shard shard, bool awaits_relay) {
  ThreadPool& pool =
      (awaits_relay ? catch_up_pools_ : commit_pools_).at(shards_->engine.database_of(shard));
  or_throw(pool.submit([this, shard, awaits_relay] {
    Queue& queue = (awaits_relay ? to_await_relay_ : to_commit_)[shard];
    if (awaits_relay) {
      catch_up_relay(shard, take_group(queue));
    } else {
      commit_group(shard, take_group(queue));
    }
    std::unique_lock lock(mutex_);
    queue.is_scheduled = !queue.chains.empty();
    if (!queue.is_scheduled) return is_idle_.notify_all();
    lock.unlock();
    schedule(shard, awaits_relay);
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

void Writer::commit_group(Shard shard, std::vector<Chain> chains) {
  std::vector<GroupCommit::Member> members;
  members.reserve(chains.size());
  for (Chain& chain : chains) members.push_back({&chain.pending->batch, &chain.sub_batches.back()});
  commits_.run(shard, members);
  for (std::size_t i = 0; i < chains.size(); ++i) {
    if (members[i].result) {
      record_result(std::move(chains[i]), *std::move(members[i].result));
    } else {
      enqueue(std::move(chains[i]));
    }
  }
}

// Runs the relay for this shard on this thread, so that it does not depend on another server.
void Writer::catch_up_relay(Shard shard, std::vector<Chain> chains) {
  const SteadyClock::time_point deadline = SteadyClock::now() + kCatchUpTimeout;
  const Result<> caught_up =
      guarded<void>([&] { catch_up(*shards_, {shard}, heads_->fetch(), deadline); });
  for (Chain& chain : chains) {
    chain.sub_batches.back().catch_up = caught_up ? CatchUp::kDone : CatchUp::kNone;
    enqueue(std::move(chain));
  }
}

void Writer::record_result(Chain chain, BatchResult result) {
  PendingWrite& pending = *chain.pending;
  const std::vector<std::size_t>& commands = chain.sub_batches.back().commands;
  for (std::size_t i = 0; i < commands.size(); ++i)
    pending.outcomes[commands[i]] = result ? std::move((*result)[i]) : result.error();
  {
    const std::scoped_lock lock(pending.mutex);
    pending.has_results = pending.has_results || result;
    if (!result && (!pending.failure || result.error().code == ErrorCode::kOutcomeUnknown))
      pending.failure = std::move(result.error());
  }
  chain.sub_batches.pop_back();
  if (!chain.sub_batches.empty()) return enqueue(std::move(chain));
  if (--pending.chains == 0) start_stage(chain.pending);
}

}  // namespace orderbase::sharded
