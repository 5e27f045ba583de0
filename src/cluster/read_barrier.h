#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "base/result.h"
#include "base/time.h"
#include "cluster/leader_connection.h"
#include "cluster/leader_watch.h"
#include "cluster/runner.h"

namespace orderbase::cluster {

// The leader's answer to GET /internal/barrier.
std::string encode_barrier(const replication::EntryHead& barrier, Timestamp now);

// Holds a follower's readers back until its copy has every write that was acknowledged before they
// came. One thread asks the leader once for all readers that were waiting before it asked. Safe
// from any thread.
class ReadBarrier {
 public:
  using Done = std::function<void(Result<>)>;

  ReadBarrier(Runner& runner, LeaderWatch& watch, client::Credentials credentials);

  // See Node::when_current().
  void add_reader(Done done);
  // Fails the readers that wait, and all later ones.
  void stop() { thread_ = {}; }

  // Fails from when a reader has waited in vain, until a barrier has been reached again.
  Result<> check_working() const;
  // How far the leader's clock was ahead of this server's at the last barrier.
  Timestamp clock_offset() const { return clock_offset_; }

 private:
  struct Reader {
    Done done;
    LeaderWatch::Deadline deadline;
  };

  void run(const std::stop_token& stop);
  bool take_readers(const std::stop_token& stop);
  Result<> reach_barrier(LeaderWatch::Deadline deadline, const std::stop_token& stop);
  Result<replication::EntryHead> ask_leader(const Term& term, const std::stop_token& stop);
  void answer_readers(const Result<>& outcome, LeaderWatch::Deadline due_by);

  Runner& runner_;
  LeaderWatch& watch_;
  LeaderConnection leader_;
  std::deque<Reader> taken_;  // for the thread, oldest first
  std::atomic<Timestamp> clock_offset_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any has_readers_;
  std::deque<Reader> arrived_;
  Result<> last_answer_;
  bool has_stopped_ = false;

  std::jthread thread_;
};

}  // namespace orderbase::cluster
