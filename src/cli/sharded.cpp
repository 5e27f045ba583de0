#include "cli/sharded.h"

#include <algorithm>
#include <csignal>

#ifdef ORDERBASE_MONGODB
#include "store/mongodb/open.h"
#endif
#ifdef ORDERBASE_MYSQL
#include "store/mysql/open.h"
#endif
#ifdef ORDERBASE_REDIS
#include "store/sharded/redis_cache.h"
#endif

namespace orderbase::cli {
namespace {

using OpenEngine = Result<std::unique_ptr<sharded::Engine>>;

bool is_mongodb(const std::string& url) {
  return url.starts_with("mongodb://") || url.starts_with("mongodb+srv://");
}

OpenEngine open_mongodb(const Settings& settings, [[maybe_unused]] bool creates) {
  if (settings.store_urls.size() > 1) {
    return invalid_parameter(settings.store_source,
                             "takes one URL for MongoDB, which may list several hosts with commas");
  }
#ifdef ORDERBASE_MONGODB
  return mongodb::open_engine({.url = settings.store_urls.front(),
                               .param = settings.store_source,
                               .shards = settings.shards,
                               .create_if_missing = creates});
#else
  return invalid_parameter(settings.store_source,
                           "needs an orderbase that was built with ORDERBASE_MONGODB");
#endif
}

OpenEngine open_mysql(const Settings& settings, [[maybe_unused]] bool creates) {
#ifdef ORDERBASE_MYSQL
  mysql::Options options{.shards = settings.shards, .create_if_missing = creates};
  for (const std::string& url : settings.store_urls)
    options.locations.push_back(TRY(mysql::Location::parse(url, settings.store_source)));
  return mysql::open_engine(options);
#else
  return invalid_parameter(settings.store_source,
                           "needs an orderbase that was built with ORDERBASE_MYSQL");
#endif
}

}  // namespace

std::string_view sharded_kind_of(const Settings& settings) {
  return std::ranges::any_of(settings.store_urls, is_mongodb) ? "mongodb" : "mysql";
}

Result<std::unique_ptr<Store>> open_sharded_store(const Settings& settings, sharded::Duty duty) {
  // A database that has gone must not take the process with it.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const GivenSetting& redis = settings.redis;
#ifdef ORDERBASE_REDIS
  std::optional<redis::Location> cache_location;
  if (!redis.text.empty()) cache_location = TRY(redis::Location::parse(redis.text, redis.source));
#else
  if (!redis.text.empty())
    return invalid_parameter(redis.source,
                             "needs an orderbase that was built with ORDERBASE_REDIS");
#endif
  const auto open_engine = sharded_kind_of(settings) == "mongodb" ? open_mongodb : open_mysql;
  std::unique_ptr<sharded::Engine> engine =
      TRY(open_engine(settings, duty != sharded::Duty::kNone));
  std::unique_ptr<sharded::Cache> cache;
#ifdef ORDERBASE_REDIS
  if (cache_location) cache = sharded::open_redis_cache(*cache_location, engine->store_id());
#endif
  sharded::Options options{
      .duty = duty, .feed_retention_ms = settings.feed_retention, .lifecycle = settings.lifecycle};
  options.max_batch_bytes = std::min(options.max_batch_bytes, settings.memory.max_body_bytes);
  return sharded::open_store(std::move(engine), std::move(cache), options);
}

}  // namespace orderbase::cli
