#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "base/result.h"
#include "replication/shared_log.h"
#include "store/mysql/location.h"
#include "store/sharded/engine/engine.h"

// This folder implements the sharded store's Engine, and the replicas' SharedLog, on MySQL and
// MariaDB. Each shard is a schema, and docs/mysql.md gives the formats. README.md explains how a
// shard moves.
//
// The engine starts no lasting thread: callers block on pooled connections. A crash loses no
// committed transaction, unless the URL has accept_loss=true.
namespace orderbase::mysql {

struct Options {
  std::vector<Location> locations;    // one or more, in any order
  std::optional<std::size_t> shards;  // for a new store; an existing one must match
  bool create_if_missing = true;      // also upgrades the format of an existing store
};

// Needs MySQL 8.0 or MariaDB 10.6, or later. Every database must answer, and the process must
// ignore SIGPIPE.
Result<std::unique_ptr<sharded::Engine>> open_engine(const Options& options);

// It needs the same, but does not contact the database yet.
Result<std::unique_ptr<replication::SharedLog>> open_shared_log(const Location& location);

}  // namespace orderbase::mysql
