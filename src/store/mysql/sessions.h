#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "store/mysql/shard_map.h"
#include "store/sharded/engine/engine.h"

namespace orderbase::mysql {

std::unique_ptr<sharded::Session> begin_reading(ShardMap& map, Shard shard, sharded::ReadMode mode);
std::unique_ptr<sharded::Transaction> begin_writing(ShardMap& map, Shard shard);

// Runs `work`. If a statement fails, updates the database's state and the shard map, and rethrows.
template <typename Work>
auto with_failure_tracking(ShardMap& map, Database& database, const Work& work) try {
  return work();
} catch (const StatementFailure& failure) {
  database.note_failure(failure);
  if (failure.cause() == FailureCause::kNoSuchTable) map.refresh(sharded::SteadyClock::now());
  throw;
}

// InnoDB makes a commit visible, and frees its row locks, before it has synced it. Semi-synchronous
// replication may also wait for a replica only after that. So a writer holds an advisory lock on
// its shard until COMMIT returns, and a reader waits for that lock after it has read the shard.
//
// The methods return expressions for DO. They wait so long that the connection's timeout always
// ends the wait first.
class CommitLock {
 public:
  explicit CommitLock(std::string_view schema)
      : name_(fmt::format("_utf8mb4'orderbase.{}.commit'", schema)) {}

  std::string take() const { return fmt::format("GET_LOCK({},86400)", name_); }
  std::string release() const { return fmt::format("RELEASE_LOCK({})", name_); }
  std::string await() const {
    return fmt::format("IS_FREE_LOCK({0}) OR GET_LOCK({0},86400) AND RELEASE_LOCK({0})", name_);
  }

 private:
  std::string name_;
};

}  // namespace orderbase::mysql
