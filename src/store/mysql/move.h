#pragma once

#include <stop_token>

#include "store/mysql/shard_map.h"

namespace orderbase::mysql {

// Copies the shard while it is in use, compares, and switches. After a crash or a stop the shard is
// whole in one place, and the next move there keeps what was copied. Throws a Failure.
void move_shard(ShardMap& map, Shard shard, Database& target, const std::stop_token& stop);

}  // namespace orderbase::mysql
