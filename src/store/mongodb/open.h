#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "store/sharded/engine.h"

namespace orderbase::mongodb {

struct Options {
  std::string url;                    // a connection string of a sharded cluster or a replica set
  std::string param = "url";          // what an error calls it
  std::optional<std::size_t> shards;  // of a new store; an old one must have as many
  bool create_if_missing = true;
};

// MongoDB 7.0 or later. The process must ignore SIGPIPE.
Result<std::unique_ptr<sharded::Engine>> open_engine(const Options& options);

}  // namespace orderbase::mongodb
