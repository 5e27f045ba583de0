#pragma once

#include <memory>

#include "store/mysql/shard_map.h"
#include "store/sharded/engine.h"

namespace orderbase::mysql {

std::unique_ptr<sharded::Session> begin_reading(ShardMap& map, Shard shard, sharded::View view);
std::unique_ptr<sharded::Transaction> begin_writing(ShardMap& map, Shard shard);

// Runs `work`, and tells the database and the map what its failure says about them.
template <typename Work>
auto learning_from_failure(ShardMap& map, Database& database, const Work& work) try {
  return work();
} catch (const StatementFailure& failure) {
  database.note_failure(failure);
  if (failure.cause() == Cause::kNoSuchTable) map.refresh(sharded::SteadyClock::now());
  throw;
}

}  // namespace orderbase::mysql
