#pragma once

#include <memory>

#include "base/result.h"
#include "counters/engine.h"
#include "redis/location.h"

namespace orderbase::counters::on_redis {

// Counters and boards in Redis 7.0 or later, which any number of servers may share. It refuses keys
// in a newer format and servers that can lose them, but opens while Redis is down. Writes that are
// waiting when it is destroyed are dropped without an answer.
Result<std::unique_ptr<Engine>> open_engine(redis::Location location);

}  // namespace orderbase::counters::on_redis
