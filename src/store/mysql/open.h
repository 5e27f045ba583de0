#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "base/result.h"
#include "store/mysql/location.h"
#include "store/sharded/engine.h"

namespace orderbase::mysql {

struct Options {
  std::vector<Location> locations;    // one or more, in any order
  std::optional<std::size_t> shards;  // of a new store; an old one must have as many
  bool create_if_missing = true;      // also marks an older store with this format
};

// MySQL 8.0, MariaDB 10.6 or later. Every database must answer. The process must ignore SIGPIPE.
Result<std::unique_ptr<sharded::Engine>> open_engine(const Options& options);

}  // namespace orderbase::mysql
