#pragma once

#include <stop_token>
#include <thread>

#include "store/sharded/shards.h"

namespace orderbase::sharded {

// Erases the changes that are older than the retention and have been relayed to every shard.
// Throws a Failure.
void trim_journals(const Shards& shards, Timestamp retention_ms, const std::stop_token& stop = {});

// Does that now and then, until it is destroyed. Any number of processes may.
std::jthread start_trimming(const Shards& shards, Timestamp retention_ms);

}  // namespace orderbase::sharded
