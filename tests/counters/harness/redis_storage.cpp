#include <array>
#include <csignal>
#include <cstdio>
#include <map>

#include <fmt/core.h>

#include "base/expectations.h"
#include "counters/harness/storage.h"
#include "counters/redis/open.h"
#include "redis/client.h"

namespace orderbase::counters {
namespace {

class Servers {
 public:
  explicit Servers(const std::string& topology)
      : starter_(popen(fmt::format("ORDERBASE_REDIS_FOLDER='{}' /usr/bin/python3 -B '{}' {}",
                                   REDIS_FOLDER, REDIS_STARTER, topology)
                           .c_str(),
                       "re")) {
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    location = read_location();
    admin_location = read_location();
  }

  redis::Location location;
  redis::Location admin_location;

 private:
  struct Close {
    void operator()(std::FILE* pipe) const { pclose(pipe); }
  };

  redis::Location read_location() {
    std::array<char, 256> line{};
    if (std::fgets(line.data(), line.size(), starter_.get()) == nullptr)
      throw std::runtime_error("Redis did not start");
    const std::string_view url(line.data());
    return must(redis::Location::parse(url.substr(0, url.size() - 1), "url"));
  }

  std::unique_ptr<std::FILE, Close> starter_;
};

class RedisStorage : public TestStorage {
 public:
  explicit RedisStorage(const Servers& servers)
      : location_(servers.location), admin_(servers.admin_location) {
    for_each_group("redis.call('FLUSHDB') return 0");
  }

  Result<std::unique_ptr<Engine>> open() override { return on_redis::open_engine(location_); }

  std::uint64_t bytes() override {
    return for_each_group(R"(
      local bytes = 0
      for _, key in ipairs(redis.call('KEYS', KEYS[1])) do
        bytes = bytes + #key + #redis.call('DUMP', key)
      end
      return bytes)");
  }

 private:
  // Runs a script on each key group's node, with the group's key pattern, and sums the results.
  std::uint64_t for_each_group(std::string_view script) {
    std::uint64_t sum = 0;
    const int groups = must(admin_.is_cluster()) ? 64 : 1;
    for (int group = 0; group < groups; ++group) {
      const std::string pattern = fmt::format("{}:{{{}}}:*", location_.prefix, group);
      sum += must(admin_.run(redis::Script(script).keys(pattern).command())).number();
    }
    return sum;
  }

  redis::Location location_;
  redis::Client admin_;
};

}  // namespace

std::unique_ptr<TestStorage> redis_storage(const std::string& topology) {
  static std::map<std::string, Servers> running;
  return std::make_unique<RedisStorage>(running.try_emplace(topology, topology).first->second);
}

}  // namespace orderbase::counters
