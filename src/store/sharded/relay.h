#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "store/placement.h"
#include "store/sharded/heads.h"
#include "store/sharded/shards.h"

namespace orderbase::sharded {

// Runs a courier for each database whose lease this process can get, until it is destroyed. The
// lease only spares work: two couriers at once would do no harm.
std::jthread start_relay(const Shards& shards, const Heads& heads);

// As its holder last reported. Nothing if no server holds that database's lease.
std::optional<RelayState> read_relay_state(const Shards& shards, std::size_t database);

}  // namespace orderbase::sharded
