#include "store/mysql/shard_map.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/log.h"
#include "store/mysql/catalog.h"

namespace orderbase::mysql {

using namespace std::chrono_literals;
using sharded::FailureKind;
using sharded::guarded;
using sharded::SteadyClock;

ShardMap::ShardMap(const Options& options) {
  const std::vector<Identity> identities = identify_databases(options);
  store_ = identities.front();
  is_upgraded_ = std::ranges::all_of(identities, &Identity::is_upgraded);
  homes_ = std::vector<std::atomic<std::size_t>>(store_.shards);
  unseen_since_ = std::vector<std::atomic<SteadyClock::time_point>>(store_.shards);
  commits_ = std::vector<std::atomic<std::uint64_t>>(store_.shards);
  given_ = identities.size();
  for (std::size_t i = 0; i < identities.size(); ++i)
    register_database(options.locations[i], identities[i]);
  sharded::with_retries([this] { refuse_if_incomplete(scan_and_recover()); });
}

std::size_t ShardMap::size() const {
  const std::scoped_lock lock(mutex_);
  return databases_.size();
}

Database& ShardMap::at(std::size_t database) {
  const std::scoped_lock lock(mutex_);
  return databases_[database];
}

Database& ShardMap::register_database(const Location& location, const Identity& identity) {
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(databases_, identity.database_id, &Database::id);
  return known != databases_.end() ? *known : databases_.emplace_back(location, identity);
}

bool ShardMap::is_lost(Shard shard) const {
  const SteadyClock::time_point since = unseen_since_[shard];
  return since != SteadyClock::time_point() && SteadyClock::now() - since > 2s;
}

void ShardMap::refresh(SteadyClock::time_point since) {
  const std::scoped_lock lock(refreshing_);
  if (refreshed_at_ > since) return;
  refreshed_at_ = SteadyClock::now();
  const SchemaLocations schema_locations = scan_and_recover();
  for (Shard shard = 0; shard < store_.shards; ++shard) {
    if (schema_locations.contains({shard, MoveStage::kLive})) continue;
    if (schema_locations.contains({shard, MoveStage::kArriving}) && !is_lost(shard)) continue;
    if (discover_members(1s)) scan_and_recover();
    return;
  }
}

ShardMap::SchemaLocations ShardMap::scan_schemas() {
  SchemaLocations schema_locations;
  std::set<std::size_t> answered;
  for (std::size_t i = 0; i < size(); ++i) {
    static_cast<void>(guarded<void>([&] {
      for (const auto& schema : Schemas(*at(i).borrow(), at(i).name()).list())
        schema_locations.emplace(schema, i);
      answered.insert(i);
    }));
  }
  for (Shard shard = 0; shard < store_.shards; ++shard)
    update_home(shard, schema_locations, answered);
  return schema_locations;
}

// Prefers the shard's current database, because another one that was restored from before a move
// has the shard too.
void ShardMap::update_home(Shard shard, const SchemaLocations& schema_locations,
                           const std::set<std::size_t>& answered) {
  const auto [first, end] = schema_locations.equal_range({shard, MoveStage::kLive});
  const bool is_at_home =
      std::any_of(first, end, [&](const auto& one) { return one.second == homes_[shard]; });
  const auto found = is_at_home ? end : std::find_if(first, end, [&](const auto& one) {
    return is_current(shard, at(one.second));
  });
  if (found != end) homes_[shard] = found->second;
  if (is_at_home || found != end || !answered.contains(homes_[shard])) {
    unseen_since_[shard] = SteadyClock::time_point();
  } else if (unseen_since_[shard].load() == SteadyClock::time_point()) {
    unseen_since_[shard] = SteadyClock::now();
  }
}

// A move counts as a commit, so a copy from before a move has fewer commits than were last seen.
bool ShardMap::is_current(Shard shard, Database& database) const {
  const auto has_as_many = [&] {
    const auto head = Schemas(*database.borrow(), database.name()).head_of(shard, MoveStage::kLive);
    return head && sharded::number_in((*head)[HeadCell::kCommits]) >= commits_[shard];
  };
  return commits_[shard] == 0 || guarded<bool>(has_as_many).value_or(false);
}

ShardMap::SchemaLocations ShardMap::scan_and_recover() {
  SchemaLocations schema_locations = scan_schemas();
  bool has_recovered = false;
  for (Shard shard = 0; shard < store_.shards; ++shard) {
    if (schema_locations.contains({shard, MoveStage::kLive})) continue;
    has_recovered |=
        guarded<bool>([&] { return recover_move(shard, schema_locations); }).value_or(false);
  }
  return has_recovered ? scan_schemas() : schema_locations;
}

// The rename from kLeaving to kLeft is a move's commit point. Before it, the original is restored.
// After it, the copy takes over, provided that it has the same move id.
bool ShardMap::recover_move(Shard shard, const SchemaLocations& schema_locations) {
  std::set<sharded::Cell> decided_moves;
  for (auto [left, end] = schema_locations.equal_range({shard, MoveStage::kLeft}); left != end;
       ++left) {
    Database& database = at(left->second);
    if (const auto head =
            Schemas(*database.borrow(), database.name()).head_of(shard, MoveStage::kLeft))
      decided_moves.insert((*head)[HeadCell::kMoveId]);
  }
  for (const MoveStage stage : {MoveStage::kLeaving, MoveStage::kArriving}) {
    if (stage == MoveStage::kArriving && decided_moves.empty()) break;
    for (auto [found, end] = schema_locations.equal_range({shard, stage}); found != end; ++found) {
      const Database& database = at(found->second);
      Connection connection = database.connect_with_long_timeout();
      const Schemas schemas(connection, database.name());
      if (!try_lock_shard(connection, database.id(), shard)) continue;
      const std::optional<Row> head = schemas.head_of(shard, stage);
      if (!head ||
          (stage == MoveStage::kArriving && !decided_moves.contains((*head)[HeadCell::kMoveId])))
        continue;
      schemas.rename(shard, stage, MoveStage::kLive);
      log_warning(fmt::format("the move of shard {} was interrupted; it is now in {}", shard,
                              connection.address()));
      return true;
    }
  }
  return false;
}

Members ShardMap::members() {
  Members all;
  for (std::size_t i = 0; i < size(); ++i)
    static_cast<void>(
        guarded<void>([&] { all.merge(Catalog(*at(i).borrow(), at(i).name()).members()); }));
  return all;
}

// Tries each new database with the logins of the databases that this process started with.
bool ShardMap::discover_members(std::chrono::seconds pause_after_failure) {
  Members unknown = members();
  const std::size_t known = size();
  for (std::size_t i = 0; i < known; ++i) unknown.erase(at(i).id());
  for (const auto& [id, endpoint] : unknown) {
    std::unique_lock lock(mutex_);
    if (tried_at_.contains(id) && SteadyClock::now() - tried_at_[id] < pause_after_failure)
      continue;
    const bool is_first_try = tried_at_.insert_or_assign(id, SteadyClock::now()).second;
    lock.unlock();
    const Result<> connected = connect_to_member(endpoint, id);
    if (connected)
      log_warning(fmt::format("the store has grown: give {} as a --store from the next start on",
                              endpoint.address()));
    if (!connected && is_first_try)
      log_warning(connected.error().message + ". If it has shards, give it as a --store");
  }
  return size() > known;
}

Result<> ShardMap::connect_to_member(const Endpoint& endpoint, std::uint64_t id) {
  Identity identity = store_;
  identity.database_id = id;
  Result<> connected;
  std::set<Login> tried;
  for (std::size_t i = 0; i < given_; ++i) {
    Location location = at(i).location();
    location.endpoint = endpoint;
    if (!tried.insert(location.login).second) continue;
    connected = guarded<void>([&] {
      Database(location, identity).borrow();
      register_database(location, identity);
    });
    if (connected) break;
  }
  return connected;
}

bool ShardMap::has_shared_login(const Database& database) {
  for (std::size_t i = 0; i < given_; ++i) {
    if (at(i).location().login == database.location().login) return true;
  }
  return false;
}

Database& ShardMap::add(const Location& location) {
  const Identity identity = join_store(location, store_, members());
  for (std::size_t i = 0; i < size(); ++i)
    Catalog(*at(i).borrow(), at(i).name()).add({{identity.database_id, location.endpoint}});
  return register_database(location, identity);
}

Database* ShardMap::find(std::string_view address) {
  do {
    for (std::size_t i = 0; i < size(); ++i) {
      if (at(i).location().endpoint.address() == address) return &at(i);
    }
  } while (discover_members(0s));
  return nullptr;
}

void ShardMap::refuse_if_incomplete(const SchemaLocations& schema_locations) {
  // The databases were asked one after another, and a move may have ended in between. So the first
  // failure is retried.
  const FailureKind failure_kind =
      std::exchange(has_looked_, true) ? FailureKind::kPermanent : FailureKind::kTransient;
  std::vector<Shard> missing;
  for (Shard shard = 0; shard < store_.shards; ++shard) {
    const auto [first, end] = schema_locations.equal_range({shard, MoveStage::kLive});
    if (first == end) missing.push_back(shard);
    if (std::distance(first, end) < 2) continue;
    throw Failure(
        fmt::format("shard {} is in both {} and {}, as after restoring a backup from before "
                    "a move. Drop the older schema",
                    shard, at(first->second).location().endpoint.address(),
                    at(std::next(first)->second).location().endpoint.address()),
        failure_kind);
  }
  if (missing.empty()) return;
  Members others = members();
  for (std::size_t i = 0; i < size(); ++i) others.erase(at(i).id());
  std::vector<std::string> addresses;
  for (const auto& [id, endpoint] : others) addresses.push_back(endpoint.address());
  if (schema_locations.contains({missing.front(), MoveStage::kLeaving}))
    throw Failure(fmt::format("shard {} is in the middle of a move; try again", missing.front()),
                  FailureKind::kTransient);
  throw Failure(fmt::format("{} of the store's {} shards are in none of these databases, shard {} "
                            "among them. {}{}",
                            missing.size(), store_.shards, missing.front(),
                            others.empty() ? "Restore their schemas" : "Give a --store for ",
                            fmt::join(addresses, " and ")),
                schema_locations.contains({missing.front(), MoveStage::kArriving})
                    ? FailureKind::kTransient
                    : failure_kind);
}

}  // namespace orderbase::mysql
