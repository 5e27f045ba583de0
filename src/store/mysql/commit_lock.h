#pragma once

#include <string>
#include <string_view>

#include <fmt/core.h>

namespace orderbase::mysql {

// InnoDB shows a commit, and frees its row locks, before it has synced it; and semi-synchronous
// replication may wait for a replica only after that. So a writer holds an advisory lock of its
// shard until COMMIT returns, and whoever has read the shard then waits for that lock to be free.
//
// These give expressions for DO. Their waits outlast any connection's timeout, which ends them.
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
