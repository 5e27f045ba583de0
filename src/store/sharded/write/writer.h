#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "base/threads.h"
#include "store/sharded/write/group_commit.h"

// This folder takes a batch from Store::write() to its commit. Writer splits it into sub-batches
// and queues each for its shard. GroupCommit runs a queue's sub-batches in one transaction, in
// which a WriteSet decides the commands and writes their rows. README.md explains the steps that
// guards and batches' refs add before that.
//
// Any thread may submit a batch. Commits and callbacks run on a pool of threads for each database.
// A crash loses no acknowledged write. A batch that was not acknowledged may be stored in some
// shards and not in others.
namespace orderbase::sharded {

// Keeps a queue for each shard, and commits the sub-batches that wait in it together. A batch has
// one sub-batch at a time in each database, so a caller that limits its batches in flight also
// limits its transactions there.
class Writer {
 public:
  Writer(const Shards& shards, Heads& heads, PolicyTable& policies, GroupCommit::Settings settings);
  // Waits for the batches that it has accepted.
  ~Writer();

  void write(Batch batch, OrderWriter::Done done);
  StoreStats stats() const { return commits_.stats(); }

 private:
  struct PendingWrite;

  // The sub-batches of one stage of a write that go to one database. They run one at a time,
  // starting from the back.
  struct Chain {
    std::shared_ptr<PendingWrite> pending;
    std::vector<SubBatch> sub_batches;
  };

  struct Queue {
    std::deque<Chain> chains;
    bool is_scheduled = false;
  };

  // The queues and the threads of one WriteStep.
  struct StepQueues {
    StepQueues(unsigned threads, std::size_t shards) : by_shard(shards), pools(threads, shards) {}

    std::vector<Queue> by_shard;
    PoolGroup<ThreadPool> pools;
  };

  void start_stage(const std::shared_ptr<PendingWrite>& pending);
  void plan(const std::shared_ptr<PendingWrite>& pending);
  void advance(Chain chain);
  void enqueue(Chain chain, WriteStep step, Shard shard);
  void schedule(WriteStep step, Shard shard);
  std::vector<Chain> take_group(Queue& queue);
  void run_step(WriteStep step, Shard shard, std::vector<Chain> chains);
  void plan_stages(const Chain& chain);
  void claim_refs(Shard shard, std::vector<Chain> chains);
  void catch_up_relay(Shard shard, std::vector<Chain> chains);
  void commit_group(Shard shard, std::vector<Chain> chains);
  void redo(Chain chain, WriteStep step);
  void record_result(Chain chain, BatchResult result);
  void finish_sub_batch(Chain chain);
  StepQueues& queues_of(WriteStep step) { return steps_.at(static_cast<std::size_t>(step)); }

  const Shards* shards_;
  Heads* heads_;
  PolicyTable* policies_;
  GroupCommit commits_;

  std::mutex mutex_;
  std::condition_variable is_idle_;
  std::size_t pending_writes_ = 0;
  std::size_t scheduled_queues_ = 0;
  std::array<StepQueues, 4> steps_;
};

}  // namespace orderbase::sharded
