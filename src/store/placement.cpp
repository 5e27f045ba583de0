#include "store/placement.h"

#include <algorithm>

#include "base/text.h"
#include "json/fields.h"

namespace orderbase {

Result<std::vector<ShardMove>> plan_rebalance(std::vector<DatabaseState> databases,
                                              const std::vector<std::string>& to_empty) {
  std::ranges::sort(databases, {}, &DatabaseState::address);
  for (const std::string& address : to_empty) {
    if (std::ranges::count(databases, address, &DatabaseState::address) > 0) continue;
    return invalid_parameter("--without", "must be an address that `orderbase shards list` shows");
  }
  const auto load_of = [&](const DatabaseState& one) {
    return std::pair(std::ranges::count(to_empty, one.address) > 0, one.shards.size());
  };
  const auto surplus_of = [&](const DatabaseState& one) {
    return one.shards.empty() ? std::pair(false, std::size_t{0}) : load_of(one);
  };
  std::vector<ShardMove> moves;
  while (true) {
    DatabaseState& from = *std::ranges::max_element(databases, {}, surplus_of);
    DatabaseState& to = *std::ranges::min_element(databases, {}, load_of);
    if (load_of(to).first)
      return invalid_parameter("--without", "must leave a database for the shards");
    if (!load_of(from).first && from.shards.size() <= to.shards.size() + 1) return moves;
    moves.push_back({from.shards.back(), to.address});
    to.shards.push_back(from.shards.back());
    from.shards.pop_back();
  }
}

void write_databases(json::Writer& out, const std::vector<DatabaseState>& databases) {
  out.begin_array();
  for (const auto& [address, shards, problem, relay, is_retired] : databases) {
    out.begin_object().key("address").string(address).key("shards").begin_array();
    for (const std::size_t shard : shards) out.number(shard);
    out.end_array();
    if (problem) out.key("problem").string(as_utf8(*problem));
    if (relay) out.key("relay").string(relay->holder).key("relay_lag_ms").number(relay->lag_ms);
    out.end_object();
  }
  out.end_array();
}

Result<std::vector<DatabaseState>> read_databases(json::Value array) {
  std::vector<DatabaseState> databases;
  for (const json::Value object : array) {
    DatabaseState database{TRY(json::text_member(object, "address"))};
    for (const json::Value shard : TRY(json::member(object, "shards")))
      database.shards.push_back(parse_unsigned(shard.text()).value_or(0));
    if (const auto problem = object.find("problem")) database.problem = problem->text();
    if (const auto holder = object.find("relay")) {
      const std::uint64_t lag = TRY(json::count_member(object, "relay_lag_ms"));
      database.relay = {std::string(holder->text()), static_cast<Timestamp>(lag)};
    }
    databases.push_back(std::move(database));
  }
  return databases;
}

Error not_sharded() {
  return {ErrorCode::kUnsupported,
          "the embedded store has no shards; a store given by --store has"};
}

Error no_such_shard(std::size_t shards) {
  return invalid_parameter("SHARD", "must be from 0 to " + std::to_string(shards - 1));
}

}  // namespace orderbase
