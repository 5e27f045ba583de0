#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "replication/replica.h"
#include "replication/simulation/log_link.h"
#include "replication/simulation/model_copy.h"
#include "replication/simulation/world.h"

namespace orderbase::replication::simulation {

// One run of a server. Its threads drive a Replica as those of cluster::Runner do. Once it has
// ended, each of them is unwound at its next step.
class Process : public std::enable_shared_from_this<Process> {
 public:
  Process(World& world, Machine& machine);

  void start();
  void spawn(std::function<void()> work);
  void pause(Duration length);
  void crash();
  void stop();
  void read_now();
  // Trims the log behind a backup that ends with this entry.
  void trim(const EntryHead& last);

  // These are for a thread. submit() returns false if the write was surely not done.
  void step(Call call = Call::kWake, When when = When::kBefore);
  bool submit(Write write);

  bool is_running() const { return is_running_; }
  bool is_listening() const { return is_running_ && is_listening_ && !is_stopping_; }
  // Whether it has applied every entry of its copy from there on, and has room to keep them.
  bool remembers(std::uint64_t position) const;
  const Replica& replica() const { return replica_; }
  Machine& machine() const { return machine_; }

 private:
  struct Ended {};

  Step stepper();
  Environment environment();
  void suffer(const Trap& trap);
  void await_turn();

  void run_log();
  void commit(const std::vector<Write>& writes);
  void acknowledge(const std::vector<Write>& writes);
  void listen_once_caught_up();
  void run_heartbeats();
  void note(const ReplicaStatus& status);
  void leave();
  void run_deletions();

  World& world_;
  Machine& machine_;
  const std::uint64_t first_position_;
  LogLink log_;
  ModelCopy copy_;
  Replica replica_;

  std::vector<Write> waiting_;
  Scheduler::Signal log_has_work_;
  Scheduler::Signal beat_is_due_;
  bool must_read_ = false;
  bool is_running_ = true;
  bool is_listening_ = false;
  bool is_stopping_ = false;
  bool has_log_thread_ = true;
  std::uint64_t mended_entries_ = 0;
};

}  // namespace orderbase::replication::simulation
