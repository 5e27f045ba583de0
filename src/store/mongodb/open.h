#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "replication/shared_log.h"
#include "store/sharded/engine/engine.h"

// This folder implements the sharded store's Engine, and the replicas' SharedLog, on MongoDB.
// docs/mongodb.md gives the formats, and README.md explains transactions, reads and zones.
//
// Callers block on pooled connections. Up to four background threads send heartbeats, kill dead
// writers' sessions, refresh the chunk map and set zones. A commit returns once a majority has it
// on disk, so a crash or an election loses no committed transaction.
namespace orderbase::mongodb {

struct Options {
  std::string url;                    // a connection string of a sharded cluster or a replica set
  std::string param = "url";          // the name of the URL in error messages
  std::optional<std::size_t> shards;  // for a new store; an existing one must match
  bool create_if_missing = true;      // also upgrades the format of an existing store
};

// Needs MongoDB 7.0 or later. The process must ignore SIGPIPE.
Result<std::unique_ptr<sharded::Engine>> open_engine(const Options& options);

// It needs the same, but does not contact the database yet. Errors in the URL name `param`.
Result<std::unique_ptr<replication::SharedLog>> open_shared_log(std::string_view url,
                                                                std::string_view param);

}  // namespace orderbase::mongodb
