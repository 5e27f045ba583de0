#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/result.h"
#include "base/time.h"
#include "orders/lifecycle.h"
#include "store/sharded/cache.h"
#include "store/sharded/engine.h"
#include "store/sharded/shape.h"
#include "store/store.h"

namespace orderbase::sharded {

enum class Duty : std::uint8_t {
  kNone,
  kRelay,   // it runs the relay for each database that no other process does
  kServer,  // the same, and its start ends the leases of imports, as a restore needs
};

struct Options {
  Duty duty = Duty::kServer;
  // A batch is refused from the point where the stored orders that it is about in one shard pass
  // this size.
  std::size_t max_batch_bytes = std::size_t{16} << 20;
  // A server erases older changes. Without it they are kept.
  std::optional<Timestamp> feed_retention_ms;
  Lifecycle lifecycle;
  Clock clock = system_time;
  Shape shape;
  std::uint64_t first_sequence = 0;
};

// Its reads wait for a database. The cache may be null.
Result<std::unique_ptr<Store>> open_store(std::unique_ptr<Engine> engine,
                                          std::unique_ptr<Cache> cache, const Options& options);

}  // namespace orderbase::sharded
