#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "base/result.h"

namespace orderbase::sharded {

struct Shards;

// A record in shard 0 which says that relayed rows may no longer match the orders, as after a
// database was restored from a backup. Only a full repair removes it. Safe from any thread.
class RepairNotice {
 public:
  // Returns an error if the notice was set at the last read. It never blocks.
  Result<> check() const;

  // These three throw a Failure. Each notice has a unique text, and an empty text means no notice.
  std::string read(const Shards& shards);
  void set(const Shards& shards, const std::string& reason);
  // Removes the notice only if it still has this text. Returns whether no notice is left.
  bool remove(const Shards& shards, const std::string& text);

  // Polls twice a second, because other processes set and remove the notice too.
  std::jthread watch(const Shards& shards);

 private:
  void remember(const std::string& text);

  std::mutex mutex_;  // keeps a slow read from overwriting a newer state
  std::atomic<bool> is_set_ = false;
};

}  // namespace orderbase::sharded
