#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include <fmt/core.h>

#include "base/log.h"
#include "base/threads.h"
#include "store/mongodb/chunk_map.h"
#include "store/mongodb/open.h"
#include "store/mongodb/sessions.h"
#include "store/mongodb/zones.h"

namespace orderbase::mongodb {
namespace {

using sharded::guarded;

// Failures are not logged, because requests run into the same failure and report it.
template <typename Task>
std::jthread every_second(Task task) {
  return std::jthread([task](const std::stop_token& stop) {
    while (pause_for(std::chrono::seconds(1), stop)) static_cast<void>(guarded<void>(task));
  });
}

// The engine's databases are MongoDB's shards, or the single replica set.
class MongodbEngine final : public sharded::Engine {
 public:
  MongodbEngine(Location location, const Options& options)
      : context_(std::move(location), options),
        map_(context_.cluster, context_.store),
        heartbeat_thread_(every_second([this] { context_.writers.heartbeat(); })),
        reaper_thread_(every_second([this] { context_.writers.reap(); })),
        chunk_map_thread_(every_second([this] { map_.refresh(); })) {
    if (context_.store.is_behind_mongos) zone_thread_ = every_second([this] { reconcile_zones(); });
  }

  std::uint64_t store_id() const override { return context_.store.store_id; }
  std::size_t shards() const override { return context_.store.shards; }
  std::size_t databases() const override { return map_.size(); }
  std::size_t database_of(Shard shard) const override { return map_.home_of(shard); }

  std::unique_ptr<sharded::Session> read(Shard shard, sharded::ReadMode mode) override {
    throw_if_down(shard);
    return begin_reading(context_, shard, mode);
  }

  std::unique_ptr<sharded::Transaction> write(Shard shard) override {
    throw_if_down(shard);
    return begin_writing(context_, shard);
  }

  // The store calls this many times a second, so it is where a database's breaker is tripped and
  // reset.
  std::vector<sharded::ShardHead> heads(std::size_t database) override {
    constexpr std::chrono::seconds kLongWait(5);
    const auto read = [&] { return read_heads(context_, sharded::shards_in(*this, database)); };
    breaker_of(database).check([&read] { read(); });
    const SteadyClock::time_point start = SteadyClock::now();
    try {
      return read();
    } catch (const Failure& failure) {
      if (SteadyClock::now() - start > kLongWait) breaker_of(database).trip(failure.error());
      throw;
    }
  }

  Result<std::vector<DatabaseState>> list_databases() override {
    static_cast<void>(guarded<void>([this] { map_.refresh(); }));  // a failure shows in the result
    std::vector<DatabaseState> all = sharded::states_of(*this, map_.names());
    if (context_.store.is_behind_mongos) static_cast<void>(guarded<void>([&] { show_homes(all); }));
    return all;
  }

  Result<std::string> add_database(std::string_view /*url*/) override {
    return Error{ErrorCode::kUnsupported,
                 "on MongoDB, grow the cluster with sh.addShard(): the new shard gets its share by "
                 "itself"};
  }

  Result<> move_shard(std::size_t shard, std::string_view address, std::stop_token stop) override {
    if (shard >= shards()) return no_such_shard(shards());
    if (!context_.store.is_behind_mongos)
      return Error{ErrorCode::kUnsupported, "on one replica set a shard has nowhere to move to"};
    return guarded<void>([&] {
      with_zones([&](Zones zones) { zones.assign(shard, address); });
      while (!with_zones([shard](Zones zones) { return zones.has_arrived(shard); })) {
        if (!pause_for(std::chrono::milliseconds(250), stop))
          throw Failure(fmt::format("MongoDB goes on moving shard {} by itself", shard));
      }
      map_.refresh();
    });
  }

 private:
  template <typename Work>
  std::invoke_result_t<Work, Zones> with_zones(const Work& work) {
    return sharded::with_retries([&] {
      Connection connection(context_.cluster);
      return work(Zones(connection, store_id(), shards()));
    });
  }

  // Reports each shard at its planned home, not where its head is now. Otherwise a rebalance would
  // plan from a state that the balancer is still changing.
  void show_homes(std::vector<DatabaseState>& all) {
    const auto [homes, usable] = with_zones([](Zones zones) { return zones.plan(); });
    for (DatabaseState& database : all) {
      database.is_retired = std::ranges::count(usable, database.address) == 0;
      database.shards.clear();
      for (Shard shard = 0; shard < homes.size(); ++shard) {
        if (homes[shard] == database.address) database.shards.push_back(shard);
      }
    }
  }

  // Logs lasting failures, such as a missing right to set zones, because no request would show
  // them.
  void reconcile_zones() {
    constexpr std::size_t kFailuresBeforeWarning = 10;
    const Result<> reconciled =
        guarded<void>([this] { with_zones([](Zones zones) { zones.reconcile(); }); });
    zone_failures_ = reconciled ? 0 : zone_failures_ + 1;
    if (zone_failures_ == kFailuresBeforeWarning)
      log_warning("Cannot give the shards their homes in MongoDB: " + reconciled.error().message);
  }

  CircuitBreaker& breaker_of(std::size_t database) {
    const std::scoped_lock lock(mutex_);
    return breakers_[database];
  }

  void throw_if_down(Shard shard) {
    if (const std::optional<Error> problem = breaker_of(database_of(shard)).problem())
      throw Failure(*problem);
  }

  SessionContext context_;
  ChunkMap map_;
  std::mutex mutex_;
  std::map<std::size_t, CircuitBreaker> breakers_;  // by database
  std::size_t zone_failures_ = 0;
  std::jthread heartbeat_thread_;
  std::jthread reaper_thread_;
  std::jthread chunk_map_thread_;
  std::jthread zone_thread_;
};

}  // namespace

Result<std::unique_ptr<sharded::Engine>> open_engine(const Options& options) {
  Location location = TRY(Location::parse(options.url, options.param));
  return guarded<std::unique_ptr<sharded::Engine>>([&]() -> std::unique_ptr<sharded::Engine> {
    return std::make_unique<MongodbEngine>(std::move(location), options);
  });
}

}  // namespace orderbase::mongodb
