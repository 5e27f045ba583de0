#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "json/writer.h"

// Which database holds each shard of a sharded store, and how to move shards.
namespace orderbase {

struct RelayState {
  std::string holder;
  Timestamp lag_ms = 0;  // the largest since the lease was last renewed
};

struct DatabaseState {
  std::string address;
  std::vector<std::size_t> shards;
  std::optional<std::string> problem;
  std::optional<RelayState> relay;  // the relay that writes to this database
  bool is_retired = false;          // an engine still lists it, but a store does not
};

// Safe from any thread.
class Placement {
 public:
  virtual ~Placement() = default;

  virtual Result<std::vector<DatabaseState>> list_databases() = 0;
  // Adds an empty database, unless the store has it already, and returns its address.
  virtual Result<std::string> add_database(std::string_view url) = 0;
  // Blocks for long, while reads and writes go on. After a failure, a new call resumes the move.
  virtual Result<> move_shard(std::size_t shard, std::string_view address,
                              std::stop_token stop) = 0;
};

struct ShardMove {
  std::size_t shard = 0;
  std::string to;
};

// Returns the fewest moves that empty the databases in `to_empty`, and leave the others within one
// shard of each other. The plan is deterministic, so an interrupted run resumes with the same
// moves.
Result<std::vector<ShardMove>> plan_rebalance(std::vector<DatabaseState> databases,
                                              const std::vector<std::string>& to_empty);

// The JSON is an array, with an object for each database.
void write_databases(json::Writer& out, const std::vector<DatabaseState>& databases);
Result<std::vector<DatabaseState>> read_databases(json::Value array);

Error not_sharded();
Error no_such_shard(std::size_t shards);

}  // namespace orderbase
