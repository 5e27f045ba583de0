#include <chrono>
#include <cstdlib>

#include <gtest/gtest.h>

#include "base/expectations.h"
#include "redis/client.h"
#include "store/sharded/cache/redis_cache.h"

namespace orderbase::sharded {
namespace {

// Fills are sent in order, so all earlier ones are done once this one is visible.
void await_fills(Cache& cache) {
  cache.invalidate({"last"});
  cache.fill("last", "f", cache.find("last", "f").ticket, "done");
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (!cache.find("last", "f").value) ASSERT_LT(std::chrono::steady_clock::now(), deadline);
}

TEST(Caching, AnAnswerFromBeforeAWriteOrAFlushIsNotKept) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets one
  const auto location = must(redis::Location::parse(std::getenv("ORDERBASE_TEST_REDIS"), "url"));
  const std::unique_ptr<Cache> cache = open_redis_cache(location, 1);
  const std::string before_write = cache->find("k", "f").ticket;
  cache->invalidate({"k"});
  const std::string before_flush = cache->find("k", "f").ticket;
  cache->fill("k", "f", before_write, "old");
  await_fills(*cache);
  EXPECT_EQ(cache->find("k", "f").value, std::nullopt);

  redis::Client redis(location);
  must(redis.run(redis::Script("return redis.call('FLUSHDB')").keys("k").command()));
  const std::string current = cache->find("k", "f").ticket;
  cache->fill("k", "f", current, "new");
  cache->fill("k", "f", before_flush, "old");
  await_fills(*cache);
  EXPECT_EQ(cache->find("k", "f").value, "new");
  EXPECT_GT(must(redis.run(redis::Command("PTTL", "orderbase:cache1:1:k"))).number(), 0);
}

}  // namespace
}  // namespace orderbase::sharded
