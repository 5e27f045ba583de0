#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "kv/commit_log.h"
#include "kv/database.h"
#include "replication/entry.h"

// What makes a folder a copy of a shared log's store. These functions throw a kv::Failure.
namespace orderbase::embedded {

struct ReplicaState {
  std::uint64_t log_id = 0;
  replication::EntryHead last;
  // Its server stopped as the leader, with no other running. So the copy has every write.
  bool was_last = false;

  std::string encode() const;
};

// Returns nothing for a store that is on no log.
std::optional<ReplicaState> read_replica_state(kv::Database& db);
// Both are durable on return.
void save_replica_state(kv::Database& db, const std::filesystem::path& folder,
                        const ReplicaState& state);
void drop_replica_state(kv::Database& db, const std::filesystem::path& folder);

// Whether save_replica_state() was called on this folder, which is known before RocksDB is opened.
bool is_marked_as_replica(const std::filesystem::path& folder);

// The commit log of a copy that was opened without its shared log. It refuses every commit.
kv::CommitLog& missing_shared_log();

}  // namespace orderbase::embedded
