#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "base/log.h"
#include "base/threads.h"
#include "counters/redis/open.h"
#include "counters/redis/operations.h"
#include "counters/redis/scripts.h"

namespace orderbase::counters::on_redis {
namespace {

using redis::Command;
using redis::Reply;

constexpr std::int64_t kFormat = 1;
// A script can touch only one hash slot, so a cluster spreads the names over this many key groups.
// Without a cluster there is one group, which makes a whole request atomic.
constexpr std::size_t kClusterGroups = 64;
constexpr unsigned kWriterThreads = 8;
constexpr std::size_t kMaxWaitingWrites = 1'024;

std::string floor_field(Tier tier) {
  return fmt::format("floor:{}", tier);
}

template <typename Work>
auto catching(ErrorCode code, const Work& work) -> decltype(work()) try {
  return work();
} catch (const std::exception& failure) {
  return Error{code, std::string("Redis holds something unexpected: ") + failure.what()};
}

class RedisEngine final : public Engine {
 public:
  explicit RedisEngine(redis::Location location) : client_(std::move(location)) {}

  Result<> check() {
    TRY(catching(ErrorCode::kUnavailable, [this] { return client_.check_servers(); }));
    return read([](const Keyspace& /*space*/) { return Result<>(); });
  }

  void write(Write write, Timestamp now, Done done) override {
    const Result<> queued = writers_.submit([this, write = std::move(write), now, done] {
      done(catching(ErrorCode::kOutcomeUnknown, [&]() -> Result<Outcome> {
        const Keyspace space = TRY(keyspace());
        return std::visit([&](const auto& one) { return on_redis::apply(space, one, now); }, write);
      }));
    });
    if (!queued) done(queued.error());
  }

  Result<std::vector<std::string>> names(Collection collection, std::string_view after,
                                         std::size_t limit) override {
    return read([&](const Keyspace& space) -> Result<std::vector<std::string>> {
      std::vector<Command> listings;
      for (std::size_t group = 0; group < space.groups; ++group) {
        listings.emplace_back("ZRANGE", space.group(group).names(collection),
                              "(" + std::string(after), "+", "BYLEX", "LIMIT", 0, limit);
      }
      std::vector<Reply> lists = TRY(client_.run_all(listings));
      std::vector<std::string> names;
      for (Reply& list : lists) {
        for (Reply& name : list.elements) names.push_back(std::move(name.text));
      }
      std::ranges::sort(names);
      names.resize(std::min(names.size(), limit));
      return names;
    });
  }

  Result<std::optional<Extent>> extent(std::string_view name) override {
    return read([&](const Keyspace& space) { return read_extent(space, name); });
  }

  Result<std::vector<Bucket>> buckets(std::string_view name, std::string_view member,
                                      const BucketRange& range) override {
    return read([&](const Keyspace& space) { return read_buckets(space, name, member, range); });
  }

  Result<> visit_members(std::string_view name, std::span<const BucketRange> ranges,
                         const MemberVisitor& visit) override {
    return read(
        [&](const Keyspace& space) { return on_redis::visit_members(space, name, ranges, visit); });
  }

  Result<BoardPage> page(const BoardQuery& query) override {
    return read([&](const Keyspace& space) { return read_page(space, query); });
  }

  Result<std::optional<RankedMember>> member(std::string_view board, std::string_view member,
                                             const Sorting& sorting) override {
    return read([&](const Keyspace& space) { return read_member(space, board, member, sorting); });
  }

  // The floors are read each time, because another server may have raised them.
  Result<Floors> floors() override {
    return catching(ErrorCode::kUnavailable,
                    [&]() -> Result<Floors> { return TRY(refresh()).floors; });
  }

  Result<> clean(const Floors& floors, Timestamp now, const std::stop_token& stop) override {
    return catching(ErrorCode::kUnavailable, [&]() -> Result<> {
      const Keyspace space = TRY(raise_floors(floors));
      return remove_expired(space, now, stop);
    });
  }

 private:
  template <typename Reader>
  std::invoke_result_t<Reader, Keyspace> read(const Reader& reader) {
    return catching(ErrorCode::kUnavailable, [&]() -> std::invoke_result_t<Reader, Keyspace> {
      const Keyspace space = TRY(keyspace());
      return reader(space);
    });
  }

  // Cached floors are safe: with stale ones, a write only leaves more for the cleaner.
  Result<Keyspace> keyspace() {
    std::unique_lock lock(mutex_);
    if (known_) return *known_;
    lock.unlock();
    return refresh();
  }

  Result<Keyspace> refresh() {
    const Reply settings = TRY(client_.run(Command("HGETALL", settings_key(client_.location()))));
    return settings.elements.empty() ? raise_floors({}) : remember(settings);
  }

  Result<Keyspace> raise_floors(const Floors& floors) {
    const bool is_cluster = TRY(client_.is_cluster());
    redis::Script script(kSettingsScript);
    script.keys(settings_key(client_.location()))
        .arguments(kFormat, is_cluster ? kClusterGroups : 1);
    for (Tier tier = 0; tier < kAllTime; ++tier) script.arguments(floor_field(tier), floors[tier]);
    Result<Reply> settings = client_.run(script.command());
    if (settings) return remember(*settings);
    if (settings.error().message.find("Error compiling script") != std::string::npos)
      return Error{ErrorCode::kUnavailable, "counters and boards need Redis 7.0 or later"};
    return settings.error();
  }

  Result<Keyspace> remember(const Reply& settings) {
    std::map<std::string, Reply> fields = settings.as_map();
    const std::scoped_lock lock(mutex_);
    known_.reset();
    if (const std::int64_t format = fields["format"].number(); format > kFormat) {
      return Error{ErrorCode::kUnsupported,
                   fmt::format("the counters in Redis are in format {}, which is newer than this "
                               "orderbase knows (format {}); upgrade orderbase",
                               format, kFormat)};
    }
    Keyspace space{
        &client_, std::clamp<std::size_t>(fields["groups"].number(), 1, kClusterGroups), {}};
    for (Tier tier = 0; tier < kAllTime; ++tier) {
      const Reply& floor = fields[floor_field(tier)];
      space.floors[tier] = floor.is_nil() ? 0 : floor.number();
    }
    return known_.emplace(space);
  }

  redis::Client client_;
  std::mutex mutex_;
  std::optional<Keyspace> known_;
  ThreadPool writers_{kWriterThreads, kMaxWaitingWrites};
};

}  // namespace

Result<std::unique_ptr<Engine>> open_engine(redis::Location location) {
  auto engine = std::make_unique<RedisEngine>(std::move(location));
  if (const Result<> reached = engine->check(); !reached) {
    if (reached.error().code == ErrorCode::kUnsupported) return reached.error();
    log_warning("counters and boards are unavailable for now: " + reached.error().message);
  }
  return engine;
}

}  // namespace orderbase::counters::on_redis
