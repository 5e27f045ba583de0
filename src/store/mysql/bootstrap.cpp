#include <algorithm>
#include <future>
#include <thread>

#include <fmt/core.h>

#include "base/identity.h"
#include "base/log.h"
#include "base/threads.h"
#include "store/mysql/catalog.h"
#include "store/mysql/schemas.h"

namespace orderbase::mysql {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kMinPacketMebibytes = 16;  // for a large order

struct Candidate {
  explicit Candidate(const Location& location)
      : endpoint(location.endpoint), connection(location, 1h) {
    check_server(connection, kMinPacketMebibytes);
    identity = catalog().identity();
  }

  Catalog catalog() { return {connection, endpoint.name}; }
  Schemas schemas() { return {connection, endpoint.name}; }
  bool is_ready() const { return identity && identity->is_ready; }
  bool needs_upgrade() const { return identity && !identity->is_upgraded(); }

  Endpoint endpoint;
  Connection connection;
  std::optional<Identity> identity;
};

Failure given_twice(const Candidate& candidate) {
  return Failure(
      fmt::format("the database {} is given twice, perhaps under two addresses or with its replica",
                  candidate.endpoint.address()));
}

// Several servers may start at once and list the databases in different orders. To avoid a
// deadlock, each takes all the locks or none. The lock with a random name reveals a database that
// is given twice.
void lock_for_creation(std::vector<Candidate>& all) {
  const std::uint64_t own = random_number() >> 32;
  const auto lock = [](Candidate& one) {
    return try_named_lock(one.connection, one.endpoint.name);
  };
  for (bool has_waited = false;; has_waited = true) {
    for (Candidate& one : all) {
      if (!try_named_lock(one.connection, fmt::format("{}.{:x}", one.endpoint.name, own)))
        throw given_twice(one);
    }
    if (std::ranges::all_of(all, lock)) break;
    if (!has_waited)
      log_info("Waiting for another process, which is creating or upgrading the store");
    for (Candidate& one : all) one.connection.run("DO RELEASE_ALL_LOCKS()");
    std::this_thread::sleep_for(1ms * (20 + random_number() % 100));
  }
  for (Candidate& one : all) one.identity = one.catalog().identity();
}

// Drops the schemas that an interrupted creation has left. They hold no orders.
void clear(Candidate& one) {
  for (const auto& [shard, stage] : one.schemas().list()) {
    if (!one.identity) {
      throw Failure(fmt::format(
          "the database {} has the schema {} but no catalog; restore that, or drop the schema",
          one.endpoint.address(), Schemas::name_of(one.endpoint.name, shard, stage)));
    }
    one.schemas().drop(shard, stage);
  }
}

void create_store(std::vector<Candidate>& all, std::size_t shards) {
  const std::uint64_t store_id = random_number();
  std::map<std::string, Candidate*> by_address;
  Members members;
  for (Candidate& one : all) {
    clear(one);
    one.identity = {store_id, random_number(), shards};
    members[one.identity->database_id] = one.endpoint;
    by_address[one.endpoint.address()] = &one;
  }
  log_info(fmt::format("Creating a store of {} shards in MySQL", shards));
  std::vector<std::future<void>> creations;
  creations.reserve(by_address.size());
  for (const auto& [address, candidate] : by_address) {
    creations.push_back(
        std::async(std::launch::async, [&, one = candidate, first = creations.size()] {
          one->catalog().write(*one->identity);
          one->catalog().add(members);
          for (Shard shard = first; shard < shards; shard += all.size()) {
            one->schemas().create(shard, MoveStage::kLive);
            Script head = one->schemas().script(shard, MoveStage::kLive);
            head.insert(kHead, {{1U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U}});
            head.run();
          }
        }));
  }
  for (std::future<void>& creation : creations) creation.get();
}

// The number is raised last, so that the next start finishes an upgrade that was interrupted.
void upgrade_database(Candidate& one) {
  if (!one.needs_upgrade()) return;
  for (const auto& [shard, stage] : one.schemas().list()) {
    if (!try_lock_shard(one.connection, one.identity->database_id, shard, 1s))
      throw Failure(fmt::format("shard {} is being moved; start again when that has ended", shard));
    log_info(fmt::format("Upgrading {} in {} to format {}",
                         Schemas::name_of(one.endpoint.name, shard, stage), one.endpoint.address(),
                         kFormatVersion));
    one.schemas().upgrade(shard, stage);
  }
  one.identity->format = kFormatVersion;
  one.catalog().write(*one.identity);
}

void check_same_store(const Candidate& one, const Candidate& first) {
  if (!one.identity) {
    throw Failure(
        fmt::format("the database {} holds no part of the store in {}. To grow the store, "
                    "leave it out and run `orderbase shards add`",
                    one.endpoint.address(), first.endpoint.address()));
  }
  if (one.identity->store_id != first.identity->store_id) {
    throw Failure(fmt::format("the databases {} and {} belong to different stores",
                              first.endpoint.address(), one.endpoint.address()));
  }
}

}  // namespace

std::vector<Identity> identify_databases(const Options& options) {
  std::vector<Candidate> all(options.locations.begin(), options.locations.end());
  if (std::ranges::none_of(all, &Candidate::is_ready) && !options.create_if_missing)
    throw Failure(
        fmt::format("there is no store in the database {}", all.front().endpoint.address()));
  const bool upgrades =
      options.create_if_missing && std::ranges::any_of(all, &Candidate::needs_upgrade);
  if (upgrades || !std::ranges::all_of(all, &Candidate::is_ready)) lock_for_creation(all);
  auto first = std::ranges::find_if(all, &Candidate::is_ready);
  if (first == all.end()) {
    create_store(all, options.shards.value_or(sharded::kDefaultShards));
    first = all.begin();
  }

  std::vector<Identity> identities;
  for (const Candidate& one : all) {
    check_same_store(one, *first);
    if (std::ranges::count(identities, one.identity->database_id, &Identity::database_id) > 0)
      throw given_twice(one);
    identities.push_back(*one.identity);
  }
  sharded::check_shard_count(first->identity->shards, options.shards);
  for (Candidate& one : all) {
    if (!std::exchange(one.identity->is_ready, true)) one.catalog().write(*one.identity);
  }
  if (!upgrades) return identities;
  sharded::or_throw(in_parallel(all.size(), all.size(), [&all](std::size_t index) {
    return sharded::guarded<void>([&] { upgrade_database(all[index]); });
  }));
  for (Identity& identity : identities) identity.format = kFormatVersion;
  return identities;
}

Identity join_store(const Location& location, const Identity& store, Members members) {
  std::vector<Candidate> alone;
  Candidate& one = alone.emplace_back(location);
  lock_for_creation(alone);
  if (one.identity && one.identity->store_id != store.store_id)
    throw Failure(fmt::format("the database {} belongs to another store", one.endpoint.address()));
  const auto member = one.identity ? members.find(one.identity->database_id) : members.end();
  if (member != members.end() && member->second.address() != one.endpoint.address()) {
    throw Failure(fmt::format("the database {} is {} or a copy of it; a new one must be empty",
                              one.endpoint.address(), member->second.address()));
  }
  if (!one.identity) {
    clear(one);
    one.identity = {store.store_id, random_number(), store.shards, /*is_ready=*/true};
    one.catalog().write(*one.identity);
  }
  members[one.identity->database_id] = one.endpoint;
  one.catalog().add(members);
  return *one.identity;
}

}  // namespace orderbase::mysql
