#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "store/mongodb/connection.h"
#include "store/mongodb/documents.h"
#include "store/mongodb/enrolment.h"
#include "store/mongodb/writers.h"

namespace orderbase::mongodb {

// What the sessions of a store share.
struct Context {
  Context(Location location, const Options& options)
      : cluster(std::move(location)),
        store(identify_store(cluster, options)),
        durable_commits(store.shards),
        writers(cluster, store.shards) {}

  // Throws unless the document is a head of this store.
  StoredHead head_in(const Value& document, Shard shard) const;

  Cluster cluster;
  const Identity store;
  // For each shard, a count in its head that a majority is known to have.
  std::vector<std::atomic<std::uint64_t>> durable_commits;
  Writers writers;
};

// In a transaction, or at the time that `snapshot` names.
sharded::Rows run_query(Connection& connection, Shard shard, const sharded::Query& query,
                        const Bson* snapshot);

// All that these two read is on a majority, and includes every write acknowledged before.
std::unique_ptr<sharded::Session> begin_reading(Context& context, Shard shard, sharded::View view);
std::vector<sharded::ShardMark> read_last_changes(Context& context,
                                                  const std::vector<Shard>& shards);

std::unique_ptr<sharded::Transaction> begin_writing(Context& context, Shard shard);

}  // namespace orderbase::mongodb
