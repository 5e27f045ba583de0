#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "store/sharded/engine.h"
#include "store/store.h"

namespace orderbase::sharded {

// The last change of each shard.
struct LastChanges {
  std::vector<std::optional<Mark>> marks;  // none where a database does not answer
  std::optional<Error> failure;            // why not
};

// Knows how far each shard has come: at once from this process's commits, and from those of others
// by asking the databases many times a second. Safe from any thread.
class Heads {
 public:
  explicit Heads(Engine& engine);

  // Includes every commit that was acknowledged before the call.
  LastChanges ask();
  // What it last heard.
  LastChanges known() const;
  void note_commit(Shard shard, const Mark& mark);
  // Whether a locked head is before a mark that the shard has had. It says so once.
  bool has_gone_back(Shard shard, const Mark& locked);

  // As ChangeFeed::watch(), for a position in each shard.
  std::unique_ptr<ChangeFeed::Watch> watch(std::vector<std::uint64_t> positions,
                                           std::function<void()> ready);

 private:
  struct Watcher {
    std::vector<std::uint64_t> positions;
    std::function<void()> ready;
  };
  using Watchers = std::map<std::uint64_t, Watcher>;

  void ask_database(std::size_t database, LastChanges& answers);
  void advance(Shard shard, const Mark& mark, Watchers& woken);

  Engine* engine_;
  mutable std::mutex mutex_;
  LastChanges known_;
  std::vector<Mark> highest_;
  std::uint64_t events_ = 0;
  std::vector<std::uint64_t> noted_at_;  // the event of each shard's latest news
  Watchers watchers_;
  std::jthread pollers_;
};

}  // namespace orderbase::sharded
