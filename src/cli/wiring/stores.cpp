#include "cli/wiring/stores.h"

#include <algorithm>
#include <csignal>

#include "cli/config/credentials.h"
#include "store/stored_settings.h"

#ifdef ORDERBASE_MONGODB
#include "store/mongodb/open.h"
#endif
#ifdef ORDERBASE_MYSQL
#include "store/mysql/open.h"
#endif
#ifdef ORDERBASE_REDIS
#include "store/sharded/cache/redis_cache.h"
#endif

namespace orderbase::cli {
namespace {

using OpenEngine = Result<std::unique_ptr<sharded::Engine>>;

bool is_mongodb(const std::string& url) {
  return url.starts_with("mongodb://") || url.starts_with("mongodb+srv://");
}

[[maybe_unused]] Error needs_build_option(std::string_view param, std::string_view option) {
  return invalid_parameter(param, "needs an orderbase that was built with " + std::string(option));
}

// A write to a closed database connection must not kill the process.
void ignore_closed_connections() {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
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
  return needs_build_option(settings.store_source, "ORDERBASE_MONGODB");
#endif
}

OpenEngine open_mysql(const Settings& settings, [[maybe_unused]] bool creates) {
#ifdef ORDERBASE_MYSQL
  mysql::Options options{.shards = settings.shards, .create_if_missing = creates};
  for (const std::string& url : settings.store_urls)
    options.locations.push_back(TRY(mysql::Location::parse(url, settings.store_source)));
  return mysql::open_engine(options);
#else
  return needs_build_option(settings.store_source, "ORDERBASE_MYSQL");
#endif
}

}  // namespace

std::string_view sharded_kind_of(const Settings& settings) {
  return std::ranges::any_of(settings.store_urls, is_mongodb) ? "mongodb" : "mysql";
}

Result<std::unique_ptr<Store>> open_sharded_store(const Settings& settings, sharded::Duty duty) {
  ignore_closed_connections();
  const RawSetting& redis = settings.redis;
#ifdef ORDERBASE_REDIS
  std::optional<redis::Location> cache_location;
  if (!redis.text.empty()) cache_location = TRY(redis::Location::parse(redis.text, redis.source));
#else
  if (!redis.text.empty()) return needs_build_option(redis.source, "ORDERBASE_REDIS");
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

Result<std::unique_ptr<replication::SharedLog>> open_shared_log(const Settings& settings) {
  ignore_closed_connections();
  const RawSetting& url = settings.log;
  if (is_mongodb(url.text)) {
#ifdef ORDERBASE_MONGODB
    return mongodb::open_shared_log(url.text, url.source);
#else
    return needs_build_option(url.source, "ORDERBASE_MONGODB");
#endif
  }
  if (url.text.find("://") == std::string::npos)
    return invalid_parameter(url.source, kMustBeDatabaseUrl);
#ifdef ORDERBASE_MYSQL
  return mysql::open_shared_log(TRY(mysql::Location::parse(url.text, url.source)));
#else
  return needs_build_option(url.source, "ORDERBASE_MYSQL");
#endif
}

embedded::Options store_options(const Settings& settings, IfMissing if_missing) {
  return {.folder = settings.data,
          .create_if_missing = if_missing == IfMissing::kCreate,
          .memory_bytes = settings.memory.store_bytes,
          .max_batch_bytes = settings.memory.max_body_bytes,
          .lifecycle = settings.lifecycle};
}

Result<StoreLocation> own_store_location(const Settings& settings) {
  if (settings.data_origin == Origin::kFlag && settings.store_origin == Origin::kFlag)
    return invalid_parameter("--data", "and --store cannot both be given");
  const bool is_sharded =
      !settings.store_urls.empty() && settings.store_origin >= settings.data_origin;
  return is_sharded ? StoreLocation::kDatabases : StoreLocation::kFolder;
}

Result<StoreLocation> store_location(const Settings& settings) {
  const StoreLocation own = TRY(own_store_location(settings));
  const Origin origin =
      own == StoreLocation::kFolder ? settings.data_origin : settings.store_origin;
  if (origin == Origin::kFlag && settings.server_origin == Origin::kFlag)
    return invalid_parameter(own == StoreLocation::kFolder ? "--data" : "--store",
                             "and --server cannot both be given");
  return origin > settings.server_origin ? own : StoreLocation::kServer;
}

Result<Lifecycle> store_lifecycle(const Settings& settings) {
  if (TRY(store_location(settings)) != StoreLocation::kServer) return settings.lifecycle;
  return TRY(connect_to_server(settings))->lifecycle();
}

Result<StoreHandle> StoreHandle::open(const Settings& settings, IfMissing if_missing) {
  StoreHandle store;
  const StoreLocation location = TRY(store_location(settings));
  const bool writes = if_missing == IfMissing::kCreate;
  if (location == StoreLocation::kFolder) {
    const embedded::Options options = store_options(settings, if_missing);
    store.database_ = TRY(embedded::open_database(options));
    store.store_ = TRY(embedded::open_store(options, store.database_));
  } else if (location == StoreLocation::kDatabases) {
    store.store_ =
        TRY(open_sharded_store(settings, writes ? sharded::Duty::kRelay : sharded::Duty::kNone));
  } else {
    store.client_ = TRY(connect_to_server(settings));
  }
  if (store.store_ && writes) TRY(check_lifecycle(*store.store_, settings.lifecycle));
  return store;
}

OrderWriter& StoreHandle::writer() const {
  if (store_) return *store_;
  return *client_;
}

OrderSource& StoreHandle::source() const {
  if (store_) return *store_;
  return *client_;
}

PolicySource& StoreHandle::policy_source() const {
  if (store_) return *store_;
  return *client_;
}

RefSearch& StoreHandle::ref_search() const {
  if (store_) return *store_;
  return *client_;
}

Maintenance& StoreHandle::maintenance() const {
  if (store_) return *store_;
  return *client_;
}

Meta& StoreHandle::meta() const {
  if (store_) return *store_;
  return *client_;
}

Placement* StoreHandle::placement() const {
  return store_ ? store_->placement() : client_.get();
}

BackupSource* StoreHandle::backup_source() const {
  return store_ ? store_->backup_source() : client_.get();
}

Result<std::size_t> StoreHandle::shard_count() const {
  return store_ ? store_->shard_count() : client_->shard_count();
}

Result<> StoreHandle::settle(const std::stop_token& stop) const {
  return store_ ? store_->settle(stop) : Result<>();
}

Result<> StoreHandle::await_relay(const std::stop_token& stop) const {
  return store_ ? store_->settle(stop) : client_->settle(stop);
}

}  // namespace orderbase::cli
