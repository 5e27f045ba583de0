#pragma once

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
// which a WriteSet decides the commands and writes their rows.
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
  Writer(const Shards& shards, Heads& heads, GroupCommit::Settings settings);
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

  void start_stage(const std::shared_ptr<PendingWrite>& pending);
  void enqueue(Chain chain);
  void schedule(Shard shard, bool awaits_relay);
  std::vector<Chain> take_group(Queue& queue);
  void commit_group(Shard shard, std::vector<Chain> chains);
  void catch_up_relay(Shard shard, std::vector<Chain> chains);
  void record_result(Chain chain, BatchResult result);

  const Shards* shards_;
  Heads* heads_;
  GroupCommit commits_;

  std::mutex mutex_;
  std::condition_variable is_idle_;
  std::size_t pending_writes_ = 0;
  std::vector<Queue> to_commit_;
  std::vector<Queue> to_await_relay_;
  PoolGroup<ThreadPool> commit_pools_;
  PoolGroup<ThreadPool> catch_up_pools_;
};

}  // namespace orderbase::sharded
