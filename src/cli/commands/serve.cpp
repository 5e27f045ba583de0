#include <fmt/format.h>

#include "base/log.h"
#include "cli/commands/command.h"
#include "cli/output/terminal.h"
#include "cli/wiring/counters.h"
#include "cli/wiring/server_process.h"
#include "cli/wiring/stores.h"
#include "store/expiry.h"
#include "store/stored_settings.h"

namespace orderbase::cli {
namespace {

Result<Exit> serve_databases(const Settings& settings, api::Options served,
                             const ServerProcess& process) {
  std::unique_ptr<counters::Engine> redis = TRY(open_redis_counters(settings));
  const std::unique_ptr<Store> store = TRY(open_sharded_store(settings, sharded::Duty::kServer));
  TRY(set_lifecycle(*store, settings.lifecycle));
  std::unique_ptr<counters::Counters> counters;
  if (redis) counters = TRY(open_counters(settings, *store, std::move(redis), nullptr));
  served.connectors = TRY(start_connectors(*store, settings));
  ExpirySweeper sweeper(*store);
  served.sweeper = &sweeper;
  served.store_kind = sharded_kind_of(settings);
  served.data_folder.clear();
  if (!counters) served.counters_kind = "none";
  std::unique_ptr<api::Server> server =
      TRY(api::Server::start(*store, counters.get(), nullptr, std::move(served)));
  const std::vector<std::jthread> checks = start_verifying(*store, settings.verifying);
  log_info(fmt::format("Serving a store of {} shards at {}", store->shard_count(), server->url()));
  return process.run(std::move(server));
}

Result<Exit> serve_folder(const Settings& settings, api::Options served,
                          const ServerProcess& process) {
  if (settings.verifying.is_continuous) {
    return invalid_parameter("--verify-continuously",
                             "checks a sharded store's relay, so it goes with --store");
  }
  embedded::Options options = store_options(settings, IfMissing::kCreate);
  const std::size_t office_bytes = settings.has_backoffice ? settings.memory.backoffice_bytes : 0;
  options.memory_bytes -= office_bytes;
  if (!settings.kafka.cluster.brokers.empty()) options.memory_bytes -= settings.memory.kafka_bytes;
  std::unique_ptr<counters::Engine> redis = TRY(open_redis_counters(settings));
  std::shared_ptr<kv::Database> database = TRY(embedded::open_database(options));
  const std::unique_ptr<Store> store = TRY(embedded::open_store(options, database));
  TRY(set_lifecycle(*store, settings.lifecycle));
  const auto counters = TRY(open_counters(settings, *store, std::move(redis), std::move(database)));
  std::unique_ptr<backoffice::BackOffice> office;
  if (settings.has_backoffice)
    office = TRY(backoffice::BackOffice::open(*store, backoffice_options(settings, office_bytes)));
  served.connectors = TRY(start_connectors(*store, settings));
  ExpirySweeper sweeper(*store);
  served.sweeper = &sweeper;
  std::unique_ptr<api::Server> server =
      TRY(api::Server::start(*store, counters.get(), office.get(), std::move(served)));
  const std::vector<std::jthread> checks = start_verifying(*store, settings.verifying);
  log_info(fmt::format("Serving the store in {} at {}", escape_controls(settings.data.string()),
                       server->url()));
  return process.run(std::move(server));
}

Result<Exit> serve(const Arguments& arguments, const Settings& settings) {
  const bool is_sharded = TRY(own_store_location(settings)) == StoreLocation::kDatabases;
  TRY(check_kafka(settings.kafka));
  const ServerProcess process(arguments, settings);
  api::Options served = TRY(server_options(settings));
  const Exit status =
      TRY((is_sharded ? serve_databases : serve_folder)(settings, std::move(served), process));
  log_info("Stopped");
  return status;
}

}  // namespace

Subcommand serve_command() {
  return {
      .name = "serve",
      .summary = "Run the server",
      .examples = {"orderbase serve --data ./orders",
                   "orderbase serve --listen 127.0.0.1:8400 --memory 512MiB",
                   "orderbase serve --redis redis://127.0.0.1:6379",
                   "orderbase serve --kafka kafka1:9092 --kafka-in orders --kafka-out changes",
                   "orderbase serve --store mysql://shop@db1/shop --store mysql://shop@db2/shop",
                   "orderbase serve --store mongodb://mongos1,mongos2/shop"},
      .settings = {"data",
                   "store",
                   "shards",
                   "feed-retention",
                   "listen",
                   "memory",
                   "timezone",
                   "redis",
                   "counter-retention",
                   "no-backoffice",
                   "backoffice-window",
                   "backoffice-deadline",
                   "verify-every",
                   "verify-changes-every",
                   "verify-continuously",
                   "verify-rate",
                   "kafka",
                   "kafka-in",
                   "kafka-on-conflict",
                   "kafka-dead-letters",
                   "kafka-accept-loss",
                   "kafka-rewind",
                   "kafka-out"},
      .run = serve};
}

}  // namespace orderbase::cli
