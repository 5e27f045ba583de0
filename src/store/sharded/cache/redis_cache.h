#pragma once

#include <cstdint>
#include <memory>

#include "redis/location.h"
#include "store/sharded/cache/cache.h"

namespace orderbase::sharded {

// While Redis is down, reads bypass it. Invalidations are queued, and sent when it is back.
std::unique_ptr<Cache> open_redis_cache(redis::Location location, std::uint64_t store_id);

}  // namespace orderbase::sharded
