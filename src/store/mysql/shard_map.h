#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "store/mysql/database.h"
#include "store/mysql/open.h"
#include "store/mysql/schemas.h"

namespace orderbase::mysql {

// The store's databases, and which has each shard. The schemas themselves are the stored map, and
// this is a copy that is read again when it turns out wrong. Safe from any thread.
class ShardMap {
 public:
  // Refuses unless each shard is in exactly one of the databases.
  explicit ShardMap(const Options& options);

  const Identity& store() const { return store_; }
  std::size_t size() const;
  Database& at(std::size_t database);
  std::size_t home_of(Shard shard) const { return homes_[shard]; }
  // No database that answers has had it for longer than a move's switch takes.
  bool is_lost(Shard shard) const;

  // The count in the shard's head, as last read at its home.
  void note_commits(Shard shard, std::uint64_t commits) { commits_[shard] = commits; }

  // Unless that has begun since `since`. It settles a move that was interrupted at its switch, and
  // looks for a missing shard in databases that were added after this process started.
  void refresh(sharded::SteadyClock::time_point since);

  Database& add(const Location& location);
  Database* find(std::string_view address);
  // Adopts the databases that others have added. One that did not answer is left alone for a while.
  bool meet_new_members(std::chrono::seconds pause_after_failure);
  // Whether a server that was not given this database can log in to it.
  bool is_open_to_all(const Database& database);

 private:
  // The databases that have a shard at a stage.
  using Sightings = std::multimap<std::pair<Shard, Stage>, std::size_t>;

  Sightings survey();
  void place(Shard shard, const Sightings& sightings, const std::set<std::size_t>& answered);
  bool is_current(Shard shard, Database& database) const;
  Sightings survey_and_settle();
  bool settle_move(Shard shard, const Sightings& sightings);
  Members members();
  Result<> meet(const Site& site, std::uint64_t id);
  Database& adopt(const Location& location, const Identity& identity);
  void refuse_if_incomplete(const Sightings& sightings);

  Identity store_;
  std::vector<std::atomic<std::size_t>> homes_;
  std::vector<std::atomic<sharded::SteadyClock::time_point>> unseen_since_;  // or the epoch
  std::vector<std::atomic<std::uint64_t>> commits_;
  std::size_t given_ = 0;     // how many databases it started with
  mutable std::mutex mutex_;  // for these two:
  std::deque<Database> databases_;
  std::map<std::uint64_t, sharded::SteadyClock::time_point> tried_at_;
  bool has_looked_ = false;
  std::mutex refreshing_;
  sharded::SteadyClock::time_point refreshed_at_;
};

// Held by whoever moves or renames that shard in that database.
bool try_lock_shard(Connection& connection, const Database& database, Shard shard,
                    std::chrono::seconds patience = {});

}  // namespace orderbase::mysql
