#include "store/sharded/cache/redis_cache.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include <fmt/core.h>

#include "base/identity.h"
#include "base/log.h"
#include "base/threads.h"
#include "redis/client.h"
#include "store/sharded/engine/failure.h"

namespace orderbase::sharded {
namespace {

using namespace std::chrono_literals;

constexpr int kCacheFormat = 1;
constexpr std::chrono::milliseconds kLifetime = 30s;
constexpr std::size_t kMaxPendingRemovals = 100'000;
constexpr std::size_t kMaxFillBytes = std::size_t{4} << 20;
constexpr char kTicketMark = '?';

// The expiry is set with a key's first ticket and never extended, so no answer outlives kLifetime.
// The `#!lua` line makes a replica refuse the script, because a replica may still hold an entry
// that its primary has removed.
constexpr std::string_view kFindScript = R"(#!lua
local held = redis.call("HGET", KEYS[1], ARGV[1])
if held then return held end
redis.call("HSET", KEYS[1], ARGV[1], ARGV[2])
redis.call("PEXPIRE", KEYS[1], ARGV[3], "NX")
return ARGV[2])";

constexpr std::string_view kFillScript = R"(
if redis.call("HGET", KEYS[1], ARGV[1]) ~= ARGV[2] then return 0 end
return redis.call("HSET", KEYS[1], ARGV[1], ARGV[3]))";

class RedisCache final : public Cache {
 public:
  RedisCache(redis::Location location, std::uint64_t store_id)
      : prefix_(fmt::format("{}:cache{}:{:x}:", location.prefix, kCacheFormat, store_id)),
        client_(std::move(location)),
        recovery_thread_([this](const std::stop_token& stop) {
          while (pause_for(100ms, stop)) recover();
        }),
        fill_thread_([this](const std::stop_token& stop) {
          while (await_fills(stop)) send_fills();
        }) {}

  Entry find(const std::string& key, std::string_view field) override {
    if (!is_trusted_) return {};
    const std::string ticket = fmt::format("{}{:x}", kTicketMark, ++tickets_);
    std::optional<redis::Reply> reply = run(
        redis::Script(kFindScript).keys(prefix_ + key).arguments(field, ticket, kLifetime.count()));
    if (!reply) return {};
    if (reply->text.starts_with(kTicketMark)) return {.ticket = std::move(reply->text)};
    return {std::move(reply->text)};
  }

  void fill(const std::string& key, std::string_view field, const std::string& ticket,
            std::string_view value) override {
    redis::Command command =
        redis::Script(kFillScript).keys(prefix_ + key).arguments(field, ticket, value).command();
    const std::scoped_lock lock(mutex_);
    if (fill_bytes_ > kMaxFillBytes) return;
    fill_bytes_ += kFillScript.size() + value.size();
    fills_.push_back(std::move(command));
    has_fills_.notify_one();
  }

  void invalidate(std::vector<std::string> keys) override {
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    if (is_answering_ && remove(keys)) return;
    const std::scoped_lock lock(mutex_);
    is_answering_ = is_trusted_ = false;
    if (pending_removals_.size() < kMaxPendingRemovals)
      return pending_removals_.insert(keys.begin(), keys.end());
    stale_until_ = SteadyClock::now() + 2 * kLifetime;
  }

 private:
  template <typename T, typename Work>
  std::optional<T> attempt(const Work& work) {
    Result<T> result = guarded<T>(work);
    if (result) return *std::move(result);
    if (is_answering_.exchange(false))
      log_warning("the cache is out of use: " + result.error().message);
    is_trusted_ = false;
    return std::nullopt;
  }

  std::optional<redis::Reply> run(const redis::Script& script) {
    return attempt<redis::Reply>([&] { return client_.run(script.command()); });
  }

  bool remove(const std::vector<std::string>& keys) {
    return attempt<std::vector<redis::Reply>>([&]() -> Result<std::vector<redis::Reply>> {
             const std::size_t keys_per_command = TRY(client_.is_cluster()) ? 1 : 1000;
             std::vector<redis::Command> commands;
             for (std::size_t i = 0; i < keys.size(); ++i) {
               if (i % keys_per_command == 0) commands.emplace_back("DEL");
               commands.back().add(prefix_ + keys[i]);
             }
             return client_.run_all(commands);
           })
        .has_value();
  }

  // Fills are sent in the background. Waiting 2 ms lets several share a round trip.
  bool await_fills(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    has_fills_.wait(lock, stop, [this] { return !fills_.empty(); });
    lock.unlock();
    return pause_for(2ms, stop);
  }

  void send_fills() {
    std::unique_lock lock(mutex_);
    const std::vector<redis::Command> fills = std::exchange(fills_, {});
    fill_bytes_ = 0;
    lock.unlock();
    attempt<std::vector<redis::Reply>>([&] { return client_.run_all(fills); });
  }

  // Once Redis answers again, sends the queued invalidations and then allows reads.
  void recover() {
    if (is_trusted_ || !remove({"probe"})) return;
    std::unique_lock lock(mutex_);
    const std::vector<std::string> pending(pending_removals_.begin(), pending_removals_.end());
    pending_removals_.clear();
    is_answering_ = true;
    lock.unlock();
    invalidate(pending);
    lock.lock();
    is_trusted_ = is_answering_ && SteadyClock::now() > stale_until_;
  }

  std::string prefix_;
  redis::Client client_;
  std::atomic<std::uint64_t> tickets_ = random_number();
  std::atomic<bool> is_answering_ = true;
  std::atomic<bool> is_trusted_ = true;

  std::mutex mutex_;
  std::set<std::string> pending_removals_;
  // Set when the queue overflows: reads bypass the cache until its entries have expired.
  SteadyClock::time_point stale_until_;
  std::vector<redis::Command> fills_;
  std::size_t fill_bytes_ = 0;
  std::condition_variable_any has_fills_;
  std::jthread recovery_thread_;
  std::jthread fill_thread_;
};

}  // namespace

std::unique_ptr<Cache> open_redis_cache(redis::Location location, std::uint64_t store_id) {
  location.accepts_loss = true;  // a lost entry is read again
  return std::make_unique<RedisCache>(std::move(location), store_id);
}

}  // namespace orderbase::sharded
