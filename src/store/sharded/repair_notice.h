#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "base/result.h"

namespace orderbase::sharded {

struct Shards;

// A record in the first shard that says that the relayed rows no longer follow from the orders, as
// when a database has gone back to a backup. Only a full repair removes it. Safe from any thread.
class RepairNotice {
 public:
  // Refuses while it was there at the last look. It never blocks.
  Result<> check() const;

  // These throw a Failure. Each notice has another text, and the text of none is empty.
  std::string read(const Shards& shards);
  void post(const Shards& shards, const std::string& reason);
  // Unless another has replaced it.
  bool remove(const Shards& shards, const std::string& text);

  // Looks twice a second, for those that other processes post or remove.
  std::jthread watch(const Shards& shards);

 private:
  void remember(const std::string& text);

  std::mutex mutex_;  // so that an old look does not undo newer news
  std::atomic<bool> is_posted_ = false;
};

}  // namespace orderbase::sharded
