#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "store/mongodb/bootstrap.h"
#include "store/mongodb/connection.h"
#include "store/mongodb/documents.h"
#include "store/mongodb/writer_sessions.h"

namespace orderbase::mongodb {

// The state that all sessions of one store share.
struct SessionContext {
  SessionContext(Location location, const Options& options)
      : cluster(std::move(location)),
        store(identify_store(cluster, options)),
        durable_commits(store.shards),
        writers(cluster, store.shards) {}

  // Throws unless the document is a head of this store.
  StoredHead head_in(const Value& document, Shard shard) const;

  Cluster cluster;
  const Identity store;
  // For each shard, a count of commits in its head that a majority is known to have.
  std::vector<std::atomic<std::uint64_t>> durable_commits;
  WriterSessions writers;
};

// Runs the query at `snapshot`, or in the connection's transaction if that is null.
sharded::Rows run_query(Connection& connection, Shard shard, const sharded::Query& query,
                        const Bson* snapshot);

// These two read only what a majority has, and see every write that was acknowledged before.
std::unique_ptr<sharded::Session> begin_reading(SessionContext& context, Shard shard,
                                                sharded::ReadMode mode);
std::vector<sharded::ShardHead> read_heads(SessionContext& context,
                                           const std::vector<Shard>& shards);

std::unique_ptr<sharded::Transaction> begin_writing(SessionContext& context, Shard shard);

}  // namespace orderbase::mongodb
