#include "store/placement.h"

#include "base/text.h"
#include "json/members.h"

namespace orderbase {

void write_databases(json::Writer& out, const std::vector<DatabaseState>& databases) {
  out.begin_array();
  for (const auto& [address, shards, problem, relay] : databases) {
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

}  // namespace orderbase
