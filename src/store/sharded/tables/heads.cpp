#include "store/sharded/tables/heads.h"

#include <algorithm>

#include "base/threads.h"
#include "store/feed.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/engine/failure.h"

namespace orderbase::sharded {

Heads::Heads(Engine& engine)
    : engine_(&engine),
      known_{{engine.shards(), JournalMark()}},
      highest_(engine.shards()),
      noted_at_(engine.shards()) {
  const std::chrono::milliseconds interval(std::max<std::size_t>(50, engine.shards() / 2));
  pollers_ = run_for_each_database(engine, [this, interval](std::size_t database, auto& stop) {
    LastChanges answers{{engine_->shards(), std::nullopt}};
    do fetch_database(database, answers);
    while (pause_for(interval, stop));
  });
}

LastChanges Heads::fetch() {
  LastChanges answers{{engine_->shards(), std::nullopt}};
  // A shard that is moving can be missed in both databases, so ask more than once.
  for (int round = 0; round < 3 && !answers.failure; ++round) {
    for (std::size_t database = 0; database < engine_->databases(); ++database)
      fetch_database(database, answers);
    if (answers.heads.size() < answers.marks.size()) continue;
    answers.failure.reset();
    return answers;
  }
  if (!answers.failure) answers.failure = {ErrorCode::kUnavailable, "shards are moving; try again"};
  return answers;
}

void Heads::fetch_database(std::size_t database, LastChanges& answers) {
  Watchers woken;  // destroyed after the lock, since a callback's destructor may destroy a watch
  std::unique_lock lock(mutex_);
  const std::uint64_t asked_at = ++events_;
  lock.unlock();
  const auto heads = guarded<std::vector<ShardHead>>(
      [&] { return with_retries([&] { return engine_->heads(database); }); });
  lock.lock();
  if (!heads) {
    answers.failure = known_.failure = heads.error();
    for (Shard shard = 0; shard < known_.marks.size(); ++shard) {
      if (engine_->database_of(shard) == database) known_.marks[shard].reset();
    }
    return;
  }
  for (const auto& [shard, head] : *heads) {
    const JournalMark& mark = head.last_change;
    answers.marks[shard] = mark;
    answers.heads[shard] = head;
    // Ignore an answer that newer information has overtaken. Otherwise accept even a lower mark,
    // because the database may have been restored from a backup.
    if (noted_at_[shard] > asked_at && mark <= known_.marks[shard]) continue;
    noted_at_[shard] = std::max(noted_at_[shard], asked_at);
    advance(shard, mark, woken);
  }
}

LastChanges Heads::known() const {
  const std::scoped_lock lock(mutex_);
  return known_;
}

void Heads::note_commit(Shard shard, const JournalMark& mark) {
  Watchers woken;
  const std::scoped_lock lock(mutex_);
  noted_at_[shard] = ++events_;
  if (mark > known_.marks[shard]) advance(shard, mark, woken);
}

bool Heads::has_lost_commits(Shard shard, const JournalMark& locked) {
  const std::scoped_lock lock(mutex_);
  return locked < std::exchange(highest_[shard], locked);
}

void Heads::advance(Shard shard, const JournalMark& mark, Watchers& woken) {
  highest_[shard] = std::max(highest_[shard], mark);
  if (std::exchange(known_.marks[shard], mark) == mark) return;
  for (auto next = watchers_.begin(); next != watchers_.end();) {
    const auto watcher = next++;
    if (watcher->second.positions[shard] >= mark.position) continue;
    woken.insert(watchers_.extract(watcher)).position->second.ready();
  }
}

std::unique_ptr<ChangeFeed::Watch> Heads::watch(std::vector<std::uint64_t> positions,
                                                std::function<void()> ready) {
  std::unique_lock lock(mutex_);
  auto watch = std::make_unique<ListedWatch<Watcher>>(mutex_, watchers_, ++events_);
  const auto is_seen = [](const std::optional<JournalMark>& mark, std::uint64_t position) {
    return !mark || mark->position <= position;
  };
  if (std::ranges::equal(known_.marks, positions, is_seen)) {
    watchers_.emplace(events_, Watcher{std::move(positions), std::move(ready)});
  } else {
    lock.unlock();
    ready();
  }
  return watch;
}

}  // namespace orderbase::sharded
