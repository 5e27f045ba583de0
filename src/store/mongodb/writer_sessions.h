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

// Owns the sessions in which this process runs transactions. If a client dies, MongoDB keeps its
// transaction open, and its shard locked, for a minute. So each process lists its sessions in the
// database with a heartbeat, and kills the sessions of any process whose heartbeat has stopped.
// Safe from any thread.
class WriterSessions {
 public:
  // Makes this process's threads write a shard one at a time, and gives the holder a connection.
  class ShardLock {
   public:
    // Waits for earlier callers, because MongoDB fails a conflicting writer instead of queueing it.
    ShardLock(WriterSessions& writers, Shard shard);
    ShardLock(const ShardLock&) = delete;
    ShardLock& operator=(const ShardLock&) = delete;
    // Aborts the transaction unless it has committed.
    ~ShardLock();

    Connection& connection();

   private:
    WriterSessions* writers_;
    Shard shard_;
    SteadyClock::time_point began_at_;
    std::unique_ptr<Connection> connection_;
  };

  WriterSessions(Cluster& cluster, std::size_t shards);
  WriterSessions(const WriterSessions&) = delete;
  WriterSessions& operator=(const WriterSessions&) = delete;
  ~WriterSessions();

  // Call each about once a second, on separate threads: reap() may block on a dead member, and must
  // not delay the heartbeat.
  void heartbeat();
  void reap();

 private:
  struct WaitQueue {
    std::uint64_t next_ticket = 0;
    std::uint64_t served = 0;
    SteadyClock::time_point free_at;
    std::condition_variable has_advanced;
    // The session whose commit on this shard has just failed. Only the lock's holder uses it.
    std::unique_ptr<Connection> failed_commit;
  };

  std::unique_ptr<Connection> borrow();
  void give_back(std::unique_ptr<Connection> connection);
  void heartbeat(Connection& connection);
  void kill_abandoned(Connection& connection);
  void kill_expired(Connection& connection);

  Cluster* cluster_;
  const std::string name_;
  std::atomic<bool> has_other_writers_ = false;
  std::mutex mutex_;
  std::vector<WaitQueue> queues_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::map<const Connection*, Bson> session_ids_;
  std::vector<std::unique_ptr<Connection>> abandoned_;  // their transactions may still be open
};

}  // namespace orderbase::mongodb
