#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "store/mongodb/connection.h"
#include "store/mongodb/documents.h"

namespace orderbase::mongodb {

// This process's sessions for transactions. MongoDB keeps the transaction of a client that has
// gone open for a minute, and its shard locked. So each process lists its sessions in the database,
// and kills those of any other that has fallen silent. Safe from any thread.
class Writers {
 public:
  // The right to write a shard, among this process's threads, and a connection to do it on.
  class Turn {
   public:
    // Waits for those who asked before, since MongoDB would not queue them but fail them.
    Turn(Writers& writers, Shard shard);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    // Aborts what has not been committed.
    ~Turn();

    Connection& connection();

   private:
    Writers* writers_;
    Shard shard_;
    SteadyClock::time_point began_at_;
    std::unique_ptr<Connection> connection_;
  };

  Writers(Cluster& cluster, std::size_t shards);
  Writers(const Writers&) = delete;
  Writers& operator=(const Writers&) = delete;
  ~Writers();

  // Each about once a second, on a thread of its own: a patrol may wait for a dead member.
  void announce();
  void patrol();

 private:
  struct Line {
    std::uint64_t next_ticket = 0;
    std::uint64_t served = 0;
    SteadyClock::time_point free_at;
    std::condition_variable has_moved;
  };

  std::unique_ptr<Connection> borrow();
  void give_back(std::unique_ptr<Connection> connection);
  void announce(Connection& connection);
  void kill_abandoned(Connection& connection);
  void kill_the_silent(Connection& connection);

  Cluster* cluster_;
  const std::string name_;
  std::atomic<bool> has_rivals_ = false;
  std::mutex mutex_;
  std::vector<Line> lines_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::map<const Connection*, Bson> session_ids_;
  std::vector<std::unique_ptr<Connection>> abandoned_;  // their transactions may still be open
};

}  // namespace orderbase::mongodb
