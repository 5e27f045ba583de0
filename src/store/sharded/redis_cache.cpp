#include "store/sharded/redis_cache.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include <fmt/core.h>

#include "base/log.h"
#include "base/random.h"
#include "base/thread_pool.h"
#include "redis/client.h"
#include "store/sharded/failure.h"

namespace orderbase::sharded {
namespace {

using namespace std::chrono_literals;

constexpr int kCacheFormat = 1;
constexpr std::chrono::milliseconds kLifetime = 30s;
constexpr std::size_t kMaxOwedKeys = 100'000;
constexpr std::size_t kMaxFillBytes = std::size_t{4} << 20;
constexpr char kTicketMark = '?';

// A key lives from its first ticket on, so no answer in it is older than that. The first line
// makes a replica refuse the script, where it would answer with what its primary may have removed.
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
        mender_([this](const std::stop_token& stop) {
          while (pause_for(100ms, stop)) mend();
        }),
        filler_([this](const std::stop_token& stop) {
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

  void forget(std::vector<std::string> keys) override {
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    if (is_answering_ && remove(keys)) return;
    const std::scoped_lock lock(mutex_);
    is_answering_ = is_trusted_ = false;
    if (owed_.size() < kMaxOwedKeys) return owed_.insert(keys.begin(), keys.end());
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
             const std::size_t keys_a_command = TRY(client_.is_cluster()) ? 1 : 1000;
             std::vector<redis::Command> commands;
             for (std::size_t i = 0; i < keys.size(); ++i) {
               if (i % keys_a_command == 0) commands.emplace_back("DEL");
               commands.back().add(prefix_ + keys[i]);
             }
             return client_.run_all(commands);
           })
        .has_value();
  }

  // No reader waits for its fill, and those of a few milliseconds share a round trip.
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

  void mend() {
    if (is_trusted_ || !remove({"probe"})) return;
    std::unique_lock lock(mutex_);
    const std::vector<std::string> owed(owed_.begin(), owed_.end());
    owed_.clear();
    is_answering_ = true;
    lock.unlock();
    forget(owed);
    lock.lock();
    is_trusted_ = is_answering_ && SteadyClock::now() > stale_until_;
  }

  std::string prefix_;
  redis::Client client_;
  std::atomic<std::uint64_t> tickets_ = random_number();
  std::atomic<bool> is_answering_ = true;
  std::atomic<bool> is_trusted_ = true;

  std::mutex mutex_;
  std::set<std::string> owed_;
  SteadyClock::time_point stale_until_;  // after more was owed than it could keep
  std::vector<redis::Command> fills_;
  std::size_t fill_bytes_ = 0;
  std::condition_variable_any has_fills_;
  std::jthread mender_;
  std::jthread filler_;
};

}  // namespace

std::unique_ptr<Cache> open_redis_cache(redis::Location location, std::uint64_t store_id) {
  location.accepts_loss = true;  // a lost entry is read again
  return std::make_unique<RedisCache>(std::move(location), store_id);
}

}  // namespace orderbase::sharded
