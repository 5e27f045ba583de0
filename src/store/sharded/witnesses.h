#pragma once

#include <cstddef>
#include <map>
#include <memory>

#include "store/sharded/shards.h"

namespace orderbase::sharded {

// Reads shards for someone who passes on what they read, and must not pass on a commit that a
// crash then takes back. It keeps the first session of each database to wait on.
class Witnesses {
 public:
  explicit Witnesses(const Shards& shards) : shards_(&shards) {}

  // As Shards::read().
  template <typename Work>
  auto read(Shard shard, const Work& work) {
    return with_retries([&] {
      const std::size_t database = shards_->engine.database_of(shard);
      std::unique_ptr<Session> session = shards_->engine.read(shard, View::kLatest);
      auto result = work(*session);
      sessions_.try_emplace(database, std::move(session));
      return result;
    });
  }

  void await_durability() {
    for (const auto& [database, session] : sessions_) session->await_durability();
    sessions_.clear();
  }

 private:
  const Shards* shards_;
  std::map<std::size_t, std::unique_ptr<Session>> sessions_;
};

}  // namespace orderbase::sharded
