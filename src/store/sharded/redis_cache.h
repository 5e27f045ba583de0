#pragma once

#include <cstdint>
#include <memory>

#include "redis/location.h"
#include "store/sharded/cache.h"

namespace orderbase::sharded {

// While Redis fails, it is not asked, and what should have been removed is kept for its return.
std::unique_ptr<Cache> open_redis_cache(redis::Location location, std::uint64_t store_id);

}  // namespace orderbase::sharded
