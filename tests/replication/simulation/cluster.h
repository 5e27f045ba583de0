#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "replication/simulation/process.h"
#include "replication/simulation/world.h"

namespace orderbase::replication::simulation {

// The servers, their clients, and a supervisor that starts each server whose downtime is over.
// Time passes only in run_for() and run_until().
class Cluster {
 public:
  explicit Cluster(std::uint64_t seed, const Settings& settings = {});
  ~Cluster();

  void run_for(Duration time) { world_.scheduler.run_for(time); }
  // Returns false if the condition is still false after the limit.
  bool run_until(const std::function<bool()>& condition, Duration limit);
  // Waits for the acknowledgement of one more write.
  bool await_write(Duration limit);

  // Each is the chance of such a request, to any server, in every 25 ms.
  void set_load(int write_percent, int read_percent);
  void crash(int server, Duration downtime);
  void stop(int server, Duration downtime);
  void wipe(int server, Duration downtime);
  // Backs up that server's copy, if it can, and trims the log behind it.
  void back_up(int server);
  void roll_back_log(const MemoryLog::Contents& earlier, bool must_be_mended);

  World& world() { return world_; }
  Machine& machine(int server) { return machines_.at(server); }
  Process& process(int server) { return *processes_.at(server); }
  std::optional<int> lease_holder();
  // Whether it listens, and takes its copy to agree with the log.
  bool is_serving(int server);
  // Whether it is serving, and has all of the log.
  bool is_complete(int server);
  bool are_all_complete();

 private:
  void supervise();
  void start(int server);
  void join(Machine& joiner);
  bool can_be_copied(int server);
  int count_leases();

  void run_clients();
  void write(Process& server);
  void read(Process& server);
  bool may_read(Process& server);
  std::shared_ptr<Process> call_leader(Process& caller);

  World world_;
  std::array<Machine, kServers> machines_;
  std::array<std::shared_ptr<Process>, kServers> processes_;
  History backup_;
  int write_percent_ = 0;
  int read_percent_ = 0;
  Write last_write_ = 0;
  bool is_over_ = false;
};

}  // namespace orderbase::replication::simulation
