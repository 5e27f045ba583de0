#include "cli/destination.h"

#include "cli/sharded.h"
#include "cli/tokens.h"
#include "store/stored_settings.h"

namespace orderbase::cli {

embedded::Options store_options(const Settings& settings, IfMissing if_missing) {
  return {.folder = settings.data,
          .create_if_missing = if_missing == IfMissing::kCreate,
          .memory_bytes = settings.memory.store_bytes,
          .max_batch_bytes = settings.memory.max_body_bytes,
          .lifecycle = settings.lifecycle};
}

Result<Target> own_store_of(const Settings& settings) {
  if (settings.data_origin == Origin::kFlag && settings.store_origin == Origin::kFlag)
    return invalid_parameter("--data", "and --store cannot both be given");
  const bool is_sharded =
      !settings.store_urls.empty() && settings.store_origin >= settings.data_origin;
  return is_sharded ? Target::kDatabases : Target::kFolder;
}

Result<Target> target_of(const Settings& settings) {
  const Target own = TRY(own_store_of(settings));
  const Origin origin = own == Target::kFolder ? settings.data_origin : settings.store_origin;
  if (origin == Origin::kFlag && settings.server_origin == Origin::kFlag)
    return invalid_parameter(own == Target::kFolder ? "--data" : "--store",
                             "and --server cannot both be given");
  return origin > settings.server_origin ? own : Target::kServer;
}

Result<Lifecycle> store_lifecycle(const Settings& settings) {
  if (TRY(target_of(settings)) != Target::kServer) return settings.lifecycle;
  return TRY(connect_to_server(settings))->lifecycle();
}

Result<Destination> Destination::open(const Settings& settings, IfMissing if_missing) {
  Destination destination;
  const Target target = TRY(target_of(settings));
  const bool writes = if_missing == IfMissing::kCreate;
  if (target == Target::kFolder) {
    const embedded::Options options = store_options(settings, if_missing);
    destination.database_ = TRY(embedded::open_database(options));
    destination.store_ = TRY(embedded::open_store(options, destination.database_));
  } else if (target == Target::kDatabases) {
    destination.store_ =
        TRY(open_sharded_store(settings, writes ? sharded::Duty::kRelay : sharded::Duty::kNone));
  } else {
    destination.client_ = TRY(connect_to_server(settings));
  }
  if (destination.store_ && writes) TRY(check_lifecycle(*destination.store_, settings.lifecycle));
  return destination;
}

OrderWriter& Destination::writer() const {
  if (store_) return *store_;
  return *client_;
}

OrderSource& Destination::source() const {
  if (store_) return *store_;
  return *client_;
}

RefSearch& Destination::ref_search() const {
  if (store_) return *store_;
  return *client_;
}

Maintenance& Destination::maintenance() const {
  if (store_) return *store_;
  return *client_;
}

Meta& Destination::meta() const {
  if (store_) return *store_;
  return *client_;
}

Placement* Destination::placement() const {
  return store_ ? store_->placement() : client_.get();
}

BackupSource* Destination::backup_source() const {
  return store_ ? store_->backup_source() : client_.get();
}

Result<std::size_t> Destination::shard_count() const {
  return store_ ? store_->shard_count() : client_->shard_count();
}

Result<> Destination::settle(const std::stop_token& stop) const {
  return store_ ? store_->settle(stop) : Result<>();
}

Result<> Destination::await_relay(const std::stop_token& stop) const {
  return store_ ? store_->settle(stop) : client_->settle(stop);
}

}  // namespace orderbase::cli
