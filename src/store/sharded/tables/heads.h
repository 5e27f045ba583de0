#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "store/sharded/engine/engine.h"
#include "store/store.h"

namespace orderbase::sharded {

// The last change of each shard.
struct LastChanges {
  std::vector<std::optional<JournalMark>> marks;  // empty for the shards of a database that is down
  std::optional<Error> failure;                   // the error from such a database
  std::map<Shard, Head> heads;  // only from Heads::fetch(), for the shards that have a mark
};

// Tracks the last change of each shard. It learns of this process's commits at once, and of others'
// by polling the databases many times a second. Safe from any thread.
class Heads {
 public:
  explicit Heads(Engine& engine);

  // Asks the databases. The result includes every commit that was acknowledged before the call.
  LastChanges fetch();
  // Returns the latest known state, without any I/O.
  LastChanges known() const;
  void note_commit(Shard shard, const JournalMark& mark);
  // Returns true if a head read under the shard's lock is older than one seen before. Each loss is
  // reported once.
  bool has_lost_commits(Shard shard, const JournalMark& locked);

  // Works like ChangeFeed::watch(), with one position for each shard.
  std::unique_ptr<ChangeFeed::Watch> watch(std::vector<std::uint64_t> positions,
                                           std::function<void()> ready);

 private:
  struct Watcher {
    std::vector<std::uint64_t> positions;
    std::function<void()> ready;
  };
  using Watchers = std::map<std::uint64_t, Watcher>;

  void fetch_database(std::size_t database, LastChanges& answers);
  void advance(Shard shard, const JournalMark& mark, Watchers& woken);

  Engine* engine_;
  mutable std::mutex mutex_;
  LastChanges known_;
  std::vector<JournalMark> highest_;
  std::uint64_t events_ = 0;
  std::vector<std::uint64_t> noted_at_;  // by shard: `events_` at its last update
  Watchers watchers_;
  std::jthread pollers_;
};

}  // namespace orderbase::sharded
