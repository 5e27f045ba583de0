#include "store/sharded/engine/engine.h"

#include <fmt/core.h>

#include "base/threads.h"
#include "store/sharded/engine/failure.h"

namespace orderbase::sharded {

std::vector<Shard> shards_in(const Engine& engine, std::size_t database) {
  std::vector<Shard> shards;
  for (Shard shard = 0; shard < engine.shards(); ++shard) {
    if (engine.database_of(shard) == database) shards.push_back(shard);
  }
  return shards;
}

std::vector<DatabaseState> states_of(Engine& engine, const std::vector<std::string>& addresses) {
  std::vector<DatabaseState> all;
  for (const std::string& address : addresses) {
    const Result<> answered =
        guarded<void>([&] { with_retries([&] { engine.heads(all.size()); }); });
    all.push_back({.address = address,
                   .problem = answered ? std::nullopt : std::optional(answered.error().message)});
  }
  for (Shard shard = 0; shard < engine.shards(); ++shard) {
    if (const std::size_t home = engine.database_of(shard); home < all.size())
      all[home].shards.push_back(shard);
  }
  return all;
}

std::jthread run_for_each_database(const Engine& engine,
                                   std::function<void(std::size_t, const std::stop_token&)> work) {
  return std::jthread([&engine, work = std::move(work)](const std::stop_token& stop) {
    std::vector<std::jthread> threads;
    do {
      while (threads.size() < engine.databases())
        threads.emplace_back([&, database = threads.size()] { work(database, stop); });
    } while (pause_for(std::chrono::milliseconds(200), stop));
  });
}

void check_shard_count(std::size_t stored, std::optional<std::size_t> given) {
  if (given.value_or(stored) == stored) return;
  throw Failure(fmt::format(
      "the store has {} shards, not {}: their number is fixed when it is created", stored, *given));
}

}  // namespace orderbase::sharded
