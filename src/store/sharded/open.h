#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/result.h"
#include "base/time.h"
#include "orders/lifecycle.h"
#include "store/sharded/cache/cache.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/tables/tables.h"
#include "store/store.h"

namespace orderbase::sharded {

// The background work that a process does for the store.
enum class Duty : std::uint8_t {
  kNone,
  kRelay,   // runs the relay for each database that no other process serves
  kServer,  // also ends the leases of imports when it starts, which a restore needs
};

struct Options {
  Duty duty = Duty::kServer;
  // Once a batch has loaded this many bytes of stored orders in one shard, its remaining commands
  // there are refused.
  std::size_t max_batch_bytes = std::size_t{16} << 20;
  // A server erases changes that are older than this. If it is unset, they are kept.
  std::optional<Timestamp> feed_retention_ms;
  Lifecycle lifecycle;
  Clock clock = system_time;
  SummaryShape shape;
  std::uint64_t first_sequence = 0;
};

// The store's reads block on the databases. `cache` may be null.
Result<std::unique_ptr<Store>> open_store(std::unique_ptr<Engine> engine,
                                          std::unique_ptr<Cache> cache, const Options& options);

}  // namespace orderbase::sharded
