#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "kv/commit_log.h"
#include "kv/database.h"
#include "replication/replica.h"

namespace orderbase::cluster {

// The threads that drive a Replica, and the commit log through which a database's writes reach it.
// Safe from any thread.
class Runner final : public kv::CommitLog {
 public:
  // The runner becomes the database's commit log, so the store and the counters must be opened
  // after it, and closed before it. `on_change` is called on its threads, after each heartbeat and
  // each time that entries were applied. It must not block.
  Runner(kv::Database& db, replication::SharedLog& log, replication::Copy& copy,
         const replication::ReplicaOptions& options, std::function<void()> on_change);
  ~Runner() override;

  replication::Replica& replica() { return replica_; }
  const replication::Replica& replica() const { return replica_; }
  // Makes a follower read the log now, because a reader is waiting for it.
  void read_now();
  // Stops the threads once the waiting commits are done, and returns Replica::leave(). Later
  // commits are refused, and a second call returns false.
  bool stop();

  Result<> check_open() const override;
  void commit(const kv::WriteBatch& batch) override;

 private:
  struct Commit {
    std::string changes;
    std::promise<Result<>> done;
  };

  void run_log();
  void commit_together(std::vector<Commit> commits);
  void run_heartbeats(const std::stop_token& stop);
  void beat_now();
  void run_deletions(const std::stop_token& stop);

  kv::Database& db_;
  replication::SharedLog& log_;
  replication::Timing timing_;
  replication::Replica replica_;
  std::function<void()> on_change_;

  std::mutex mutex_;
  std::condition_variable log_has_work_;
  std::condition_variable_any beat_is_due_;
  std::vector<Commit> waiting_;
  bool must_read_ = false;
  bool must_beat_ = false;
  bool is_stopping_ = false;

  std::jthread log_thread_;
  std::jthread heartbeat_thread_;
  std::jthread deletion_thread_;
};

}  // namespace orderbase::cluster
