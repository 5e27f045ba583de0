#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "base/lanes.h"
#include "base/thread_pool.h"
#include "store/sharded/group_commit.h"

namespace orderbase::sharded {

// Takes batches to their shards. Each shard has a queue, and all that waits in it commits together.
// A batch has one portion at a time in each database, so whoever limits their batches in flight
// limits their transactions there.
class Writer {
 public:
  Writer(const Shards& shards, Heads& heads, GroupCommit::Settings settings);
  // Finishes the batches that it has taken.
  ~Writer();

  void write(Batch batch, OrderWriter::Done done);
  Vitals vitals() const { return commits_.vitals(); }

 private:
  struct Errand;

  // An errand's portions in one database, from the last to the first.
  struct Trip {
    std::shared_ptr<Errand> errand;
    std::vector<Portion> portions;
  };

  struct Queue {
    std::deque<Trip> trips;
    bool is_served = false;
  };

  void start_stage(const std::shared_ptr<Errand>& errand);
  void enqueue(Trip trip);
  void serve_later(Shard shard, bool awaits_relay);
  std::vector<Trip> take_group(Queue& queue);
  void commit_group(Shard shard, std::vector<Trip> trips);
  void fetch_entries(Shard shard, std::vector<Trip> trips);
  void settle(Trip trip, BatchResult result);

  const Shards* shards_;
  Heads* heads_;
  GroupCommit commits_;

  std::mutex mutex_;
  std::condition_variable is_idle_;
  std::size_t errands_ = 0;
  std::vector<Queue> to_commit_;
  std::vector<Queue> to_await_relay_;
  Lanes<ThreadPool> committers_;
  Lanes<ThreadPool> fetchers_;
};

}  // namespace orderbase::sharded
