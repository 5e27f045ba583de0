#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "store/placement.h"
#include "store/sharded/tables/heads.h"
#include "store/sharded/tables/shards.h"

// This folder copies each order's rows from its buyer's shard to those of its other parties, its
// ref and its tags, after the commit. README.md explains how. One thread for each database does
// that in the background, and writers and verify call catch_up() on their own threads. A crash
// loses nothing: progress is committed with the rows, and a repeated delivery has no effect.
namespace orderbase::sharded {

// Runs a RelayApplier for each database whose lease this process can get, until the thread is
// destroyed. The lease only avoids duplicate work: two appliers at once do no harm.
std::jthread start_relay(const Shards& shards, const Heads& heads);

// Returns what the lease's holder last reported, or nothing if no server holds the lease.
std::optional<RelayState> read_relay_state(const Shards& shards, std::size_t database);

// Erases the changes that are older than the retention and have been relayed to every shard.
// Throws a Failure.
void trim_journals(const Shards& shards, Timestamp retention_ms, const std::stop_token& stop = {});

// Calls trim_journals() periodically until the thread is destroyed. Many processes may run it.
std::jthread start_trimming(const Shards& shards, Timestamp retention_ms);

}  // namespace orderbase::sharded
