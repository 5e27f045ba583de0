#pragma once

#include <memory>

#include "base/result.h"
#include "counters/engine.h"
#include "redis/location.h"

// This folder keeps counters and boards in Redis. Reads run on the caller's thread, and writes on a
// pool that the engine owns. A crash of this process loses no acknowledged write. A crash or
// failover of Redis loses what its own persistence and replication settings allow.
namespace orderbase::counters::on_redis {

// Opens an engine on Redis 7.0 or later, which any number of servers may share. It refuses a newer
// format and a Redis that may evict keys, but succeeds while Redis is down. Writes that are still
// queued when it is destroyed are dropped without an answer.
Result<std::unique_ptr<Engine>> open_engine(redis::Location location);

}  // namespace orderbase::counters::on_redis
