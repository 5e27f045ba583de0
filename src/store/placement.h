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

// Where a sharded store's shards are.
namespace orderbase {

struct RelayState {
  std::string holder;
  Timestamp lag_ms = 0;  // the longest of late
};

struct DatabaseState {
  std::string address;
  std::vector<std::size_t> shards;
  std::optional<std::string> problem;
  std::optional<RelayState> relay;  // of the deliveries to this database
  bool is_retired = false;          // an engine keeps its number, and a store leaves it out
};

// Safe from any thread.
class Placement {
 public:
  virtual ~Placement() = default;

  virtual Result<std::vector<DatabaseState>> list_databases() = 0;
  // It gets no shard yet, and may be the store's already. Returns its address.
  virtual Result<std::string> add_database(std::string_view url) = 0;
  // Blocks for long, while reads and writes go on. Calling it again goes on after a failure.
  virtual Result<> move_shard(std::size_t shard, std::string_view address,
                              std::stop_token stop) = 0;
};

struct ShardMove {
  std::size_t shard = 0;
  std::string to;
};

// The fewest moves that leave the databases of `to_empty` so, and the others within a shard of each
// other. The same state always gives the same moves, so an interrupted run goes on alike.
Result<std::vector<ShardMove>> plan_rebalance(std::vector<DatabaseState> databases,
                                              const std::vector<std::string>& to_empty);

// As an array.
void write_databases(json::Writer& out, const std::vector<DatabaseState>& databases);
Result<std::vector<DatabaseState>> read_databases(json::Value array);

Error not_sharded();
Error no_such_shard(std::size_t shards);

}  // namespace orderbase
