#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <vector>

#include "store/mysql/database.h"
#include "store/mysql/open.h"
#include "store/mysql/schemas.h"

namespace orderbase::mysql {

// Knows the store's databases, and which one has each shard. The schemas themselves are the stored
// map. This is a copy, which is read again when it turns out to be wrong. Safe from any thread.
class ShardMap {
 public:
  // Throws unless each shard is in exactly one of the databases.
  explicit ShardMap(const Options& options);

  const Identity& store() const { return store_; }
  // Whether all the given databases had the present format when the map was opened.
  bool is_upgraded() const { return is_upgraded_; }
  std::size_t size() const;
  Database& at(std::size_t database);
  std::size_t home_of(Shard shard) const { return homes_[shard]; }
  // Whether the shard has been missing from its database for longer than a move's switch takes.
  bool is_lost(Shard shard) const;

  // Records the count of commits in the shard's head, by which a stale copy is recognised.
  void note_commits(Shard shard, std::uint64_t commits) { commits_[shard] = commits; }

  // Reads the map again, unless a refresh has started after `since`. Recovers a move that was
  // interrupted at its switch, and looks for a missing shard in databases that were added after
  // this process started.
  void refresh(sharded::SteadyClock::time_point since);

  Database& add(const Location& location);
  Database* find(std::string_view address);
  // Connects to databases that other processes have added, and returns whether it found any. One
  // that did not answer is not tried again until the pause has passed.
  bool discover_members(std::chrono::seconds pause_after_failure);
  // Whether a server that was not given this database can log in with one of its own logins.
  bool has_shared_login(const Database& database);

 private:
  // For each shard and stage, the databases that have that schema.
  using SchemaLocations = std::multimap<std::pair<Shard, MoveStage>, std::size_t>;

  SchemaLocations scan_schemas();
  void update_home(Shard shard, const SchemaLocations& schema_locations,
                   const std::set<std::size_t>& answered);
  bool is_current(Shard shard, Database& database) const;
  SchemaLocations scan_and_recover();
  bool recover_move(Shard shard, const SchemaLocations& schema_locations);
  Members members();
  Result<> connect_to_member(const Endpoint& endpoint, std::uint64_t id);
  Database& register_database(const Location& location, const Identity& identity);
  void refuse_if_incomplete(const SchemaLocations& schema_locations);

  Identity store_;
  bool is_upgraded_ = true;
  std::vector<std::atomic<std::size_t>> homes_;
  std::vector<std::atomic<sharded::SteadyClock::time_point>> unseen_since_;  // zero if it is there
  std::vector<std::atomic<std::uint64_t>> commits_;
  std::size_t given_ = 0;     // how many databases it started with
  mutable std::mutex mutex_;  // guards the next two members
  std::deque<Database> databases_;
  std::map<std::uint64_t, sharded::SteadyClock::time_point> tried_at_;
  bool has_looked_ = false;
  std::mutex refreshing_;
  sharded::SteadyClock::time_point refreshed_at_;
};

// Copies the shard while it is in use, compares the copy, and switches to it. After a crash or a
// stop the shard is complete in one database, and the next move to the same target keeps what was
// copied. Throws a Failure.
void move_shard(ShardMap& map, Shard shard, Database& target, const std::stop_token& stop);

}  // namespace orderbase::mysql
