#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "redis/connection_pool.h"
#include "redis/location.h"

namespace orderbase::redis {

using Slot = std::uint16_t;

// Returns a key's Redis Cluster slot. If the key has a {hash tag}, only the tag counts.
Slot slot_of(std::string_view key);

// Which server takes which keys.
struct Primaries {
  bool is_cluster = false;
  std::map<Slot, Address> by_last_slot;  // never empty
  std::vector<Address> replicas;         // only in a cluster

  const Address& of(std::string_view key) const;
};

// Keeps track of the primaries, by asking the sentinels or the cluster. Safe from any thread.
class Topology {
 public:
  // Both must outlive it.
  Topology(const Location& location, ConnectionPool& pool);

  // Returns the last known primaries if no server can be asked.
  Result<std::shared_ptr<const Primaries>> primaries();
  // The primaries, and the replicas that may take their place.
  Result<std::vector<Address>> servers();
  // Makes the next call of primaries() look them up again.
  void mark_stale() { is_stale_ = true; }

 private:
  using SteadyClock = std::chrono::steady_clock;

  Result<Primaries> discover(const Primaries* known);
  Result<Primaries> ask_sentinel(const Address& sentinel);
  Result<Primaries> ask_node(const Address& node);

  const Location* location_;
  ConnectionPool* pool_;
  ConnectionPool sentinels_;
  std::atomic<bool> is_stale_ = false;

  std::mutex discovery_mutex_;
  std::string last_to_answer_;

  std::mutex mutex_;
  Result<std::shared_ptr<const Primaries>> known_;
  SteadyClock::time_point asked_at_;
};

}  // namespace orderbase::redis
