#include "store/mysql/shard_map.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/log.h"
#include "store/mysql/enrolment.h"

namespace orderbase::mysql {

using namespace std::chrono_literals;
using sharded::guarded;
using sharded::Outlook;
using sharded::SteadyClock;

bool try_lock_shard(Connection& connection, const Database& database, Shard shard,
                    std::chrono::seconds patience) {
  return try_named_lock(connection, fmt::format("{:x}.{}", database.id(), shard), patience);
}

ShardMap::ShardMap(const Options& options) {
  const std::vector<Identity> identities = identify_databases(options);
  store_ = identities.front();
  homes_ = std::vector<std::atomic<std::size_t>>(store_.shards);
  unseen_since_ = std::vector<std::atomic<SteadyClock::time_point>>(store_.shards);
  commits_ = std::vector<std::atomic<std::uint64_t>>(store_.shards);
  given_ = identities.size();
  for (std::size_t i = 0; i < identities.size(); ++i) adopt(options.locations[i], identities[i]);
  sharded::with_retries([this] { refuse_if_incomplete(survey_and_settle()); });
}

std::size_t ShardMap::size() const {
  const std::scoped_lock lock(mutex_);
  return databases_.size();
}

Database& ShardMap::at(std::size_t database) {
  const std::scoped_lock lock(mutex_);
  return databases_[database];
}

Database& ShardMap::adopt(const Location& location, const Identity& identity) {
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
  const Sightings sightings = survey_and_settle();
  for (Shard shard = 0; shard < store_.shards; ++shard) {
    if (sightings.contains({shard, Stage::kLive})) continue;
    if (sightings.contains({shard, Stage::kArriving}) && !is_lost(shard)) continue;
    if (meet_new_members(1s)) survey_and_settle();
    return;
  }
}

ShardMap::Sightings ShardMap::survey() {
  Sightings sightings;
  std::set<std::size_t> answered;
  for (std::size_t i = 0; i < size(); ++i) {
    static_cast<void>(guarded<void>([&] {
      for (const auto& schema : Schemas(*at(i).borrow(), at(i).name()).list())
        sightings.emplace(schema, i);
      answered.insert(i);
    }));
  }
  for (Shard shard = 0; shard < store_.shards; ++shard) place(shard, sightings, answered);
  return sightings;
}

// A shard that is still where it was stays there: a database that has gone back to before a move
// has it too.
void ShardMap::place(Shard shard, const Sightings& sightings,
                     const std::set<std::size_t>& answered) {
  const auto [first, end] = sightings.equal_range({shard, Stage::kLive});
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

// Each move counts as a commit, so a copy from before one has fewer.
bool ShardMap::is_current(Shard shard, Database& database) const {
  const auto has_as_many = [&] {
    const auto head = Schemas(*database.borrow(), database.name()).head_of(shard, Stage::kLive);
    return head && sharded::number_in((*head)[HeadCell::kCommits]) >= commits_[shard];
  };
  return commits_[shard] == 0 || guarded<bool>(has_as_many).value_or(false);
}

ShardMap::Sightings ShardMap::survey_and_settle() {
  Sightings sightings = survey();
  bool has_settled = false;
  for (Shard shard = 0; shard < store_.shards; ++shard) {
    if (sightings.contains({shard, Stage::kLive})) continue;
    has_settled |= guarded<bool>([&] { return settle_move(shard, sightings); }).value_or(false);
  }
  return has_settled ? survey() : sightings;
}

// A move is decided by the one rename from leaving to left. Before it the original comes back, and
// after it the copy takes over, if it is that very move's.
bool ShardMap::settle_move(Shard shard, const Sightings& sightings) {
  std::set<sharded::Cell> decided_moves;
  for (auto [left, end] = sightings.equal_range({shard, Stage::kLeft}); left != end; ++left) {
    Database& database = at(left->second);
    if (const auto head = Schemas(*database.borrow(), database.name()).head_of(shard, Stage::kLeft))
      decided_moves.insert((*head)[HeadCell::kMoveId]);
  }
  for (const Stage stage : {Stage::kLeaving, Stage::kArriving}) {
    if (stage == Stage::kArriving && decided_moves.empty()) break;
    for (auto [found, end] = sightings.equal_range({shard, stage}); found != end; ++found) {
      const Database& database = at(found->second);
      Connection connection = database.connect_patiently();
      const Schemas schemas(connection, database.name());
      if (!try_lock_shard(connection, database, shard)) continue;
      const std::optional<Row> head = schemas.head_of(shard, stage);
      if (!head ||
          (stage == Stage::kArriving && !decided_moves.contains((*head)[HeadCell::kMoveId])))
        continue;
      schemas.rename(shard, stage, Stage::kLive);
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

// They are tried with the user, password and options of each database that it started with.
bool ShardMap::meet_new_members(std::chrono::seconds pause_after_failure) {
  Members strangers = members();
  const std::size_t known = size();
  for (std::size_t i = 0; i < known; ++i) strangers.erase(at(i).id());
  for (const auto& [id, site] : strangers) {
    std::unique_lock lock(mutex_);
    if (tried_at_.contains(id) && SteadyClock::now() - tried_at_[id] < pause_after_failure)
      continue;
    const bool is_first_try = tried_at_.insert_or_assign(id, SteadyClock::now()).second;
    lock.unlock();
    const Result<> met = meet(site, id);
    if (met)
      log_warning(fmt::format("the store has grown: give {} as a --store from the next start on",
                              site.address()));
    if (!met && is_first_try)
      log_warning(met.error().message + ". If it has shards, give it as a --store");
  }
  return size() > known;
}

Result<> ShardMap::meet(const Site& site, std::uint64_t id) {
  Identity identity = store_;
  identity.database_id = id;
  Result<> met;
  std::set<Login> tried;
  for (std::size_t i = 0; i < given_; ++i) {
    Location location = at(i).location();
    location.site = site;
    if (!tried.insert(location.login).second) continue;
    met = guarded<void>([&] {
      Database(location, identity).borrow();
      adopt(location, identity);
    });
    if (met) break;
  }
  return met;
}

bool ShardMap::is_open_to_all(const Database& database) {
  for (std::size_t i = 0; i < given_; ++i) {
    if (at(i).location().login == database.location().login) return true;
  }
  return false;
}

Database& ShardMap::add(const Location& location) {
  const Identity identity = enrol_database(location, store_, members());
  for (std::size_t i = 0; i < size(); ++i)
    Catalog(*at(i).borrow(), at(i).name()).add({{identity.database_id, location.site}});
  return adopt(location, identity);
}

Database* ShardMap::find(std::string_view address) {
  do {
    for (std::size_t i = 0; i < size(); ++i) {
      if (at(i).location().site.address() == address) return &at(i);
    }
  } while (meet_new_members(0s));
  return nullptr;
}

void ShardMap::refuse_if_incomplete(const Sightings& sightings) {
  // The databases were asked one after another, and a move may have ended in between.
  const Outlook sightings_may_race =
      std::exchange(has_looked_, true) ? Outlook::kLasting : Outlook::kPassing;
  std::vector<Shard> missing;
  for (Shard shard = 0; shard < store_.shards; ++shard) {
    const auto [first, end] = sightings.equal_range({shard, Stage::kLive});
    if (first == end) missing.push_back(shard);
    if (std::distance(first, end) < 2) continue;
    throw Failure(
        fmt::format("shard {} is in both {} and {}, as after restoring a backup from before "
                    "a move. Drop the older schema",
                    shard, at(first->second).location().site.address(),
                    at(std::next(first)->second).location().site.address()),
        sightings_may_race);
  }
  if (missing.empty()) return;
  Members others = members();
  for (std::size_t i = 0; i < size(); ++i) others.erase(at(i).id());
  std::vector<std::string> addresses;
  for (const auto& [id, site] : others) addresses.push_back(site.address());
  if (sightings.contains({missing.front(), Stage::kLeaving}))
    throw Failure(fmt::format("shard {} is in the middle of a move; try again", missing.front()),
                  Outlook::kPassing);
  throw Failure(fmt::format("{} of the store's {} shards are in none of these databases, shard {} "
                            "among them. {}{}",
                            missing.size(), store_.shards, missing.front(),
                            others.empty() ? "Restore their schemas" : "Give a --store for ",
                            fmt::join(addresses, " and ")),
                sightings.contains({missing.front(), Stage::kArriving}) ? Outlook::kPassing
                                                                        : sightings_may_race);
}

}  // namespace orderbase::mysql
