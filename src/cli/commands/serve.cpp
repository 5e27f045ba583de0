#include <memory>
#include <utility>

#include <fmt/format.h>

#include "base/log.h"
#include "cli/commands/command.h"
#include "cli/config/credentials.h"
#include "cli/output/terminal.h"
#include "cli/wiring/counters.h"
#include "cli/wiring/server_process.h"
#include "cli/wiring/services.h"
#include "cli/wiring/stores.h"
#include "cluster/joining.h"
#include "cluster/leader_store.h"
#include "cluster/local_node.h"
#include "store/stored_settings.h"

namespace orderbase::cli {
namespace {

constexpr Flag kLeaveLogFlag{"--leave-log", "", "Make a replica's folder a store of its own"};

// What the three ways to serve are given.
struct Serving {
  const Arguments& arguments;
  const Settings& settings;
  ServerProcess& process;
  api::Options options;
};

Result<> serve_databases(Serving& serving) {
  const Settings& settings = serving.settings;
  std::unique_ptr<counters::Engine> redis = TRY(open_redis_counters(settings));
  const std::unique_ptr<Store> store = TRY(open_sharded_store(settings, sharded::Duty::kServer));
  TRY(set_lifecycle(*store, settings.lifecycle));
  std::unique_ptr<counters::Counters> counters;
  if (redis) {
    const counters::Options counting = TRY(counter_options(settings, *store));
    counters = std::make_unique<counters::Counters>(std::move(redis), counting);
  }
  serving.options.store_kind = sharded_kind_of(settings);
  serving.options.data_folder.clear();
  if (!counters) serving.options.counters_kind = "none";
  const ServedParts parts{*store, kafka::StoreAccess::to(*store), counters.get()};
  const Services services = TRY(Services::start(parts, settings, serving.options));
  log_info(fmt::format("Serving a store of {} shards at {}", store->shard_count(),
                       services.server().url()));
  return serving.process.run(services.server());
}

// The store gets the memory that the other parts leave.
embedded::Options served_store_options(const Settings& settings) {
  embedded::Options options = store_options(settings, IfMissing::kCreate);
  if (settings.has_backoffice) options.memory_bytes -= settings.memory.backoffice_bytes;
  if (!settings.kafka.cluster.brokers.empty()) options.memory_bytes -= settings.memory.kafka_bytes;
  if (!settings.log.text.empty()) options.memory_bytes -= settings.memory.replica_bytes;
  return options;
}

// Returns null with --no-backoffice.
Result<std::unique_ptr<backoffice::BackOffice>> open_backoffice(OrderSource& source,
                                                                const Settings& settings) {
  if (!settings.has_backoffice) return std::unique_ptr<backoffice::BackOffice>();
  return backoffice::BackOffice::open(
      source, backoffice_options(settings, settings.memory.backoffice_bytes));
}

void log_serving_folder(const Settings& settings, const api::Server& server) {
  log_info(fmt::format("Serving the store in {} at {}", escape_controls(settings.data.string()),
                       server.url()));
}

Result<> serve_folder(Serving& serving) {
  const Settings& settings = serving.settings;
  const embedded::Options options = served_store_options(settings);
  std::unique_ptr<counters::Engine> redis = TRY(open_redis_counters(settings));
  const std::shared_ptr<kv::Database> database =
      TRY(cluster::open_without_log(options, serving.arguments.has(kLeaveLogFlag.name)));
  const std::unique_ptr<Store> store = TRY(embedded::open_store(options, database));
  auto engine = TRY(choose_counter_engine(settings, std::move(redis), database));
  TRY(set_lifecycle(*store, settings.lifecycle));
  const counters::Options counting = TRY(counter_options(settings, *store));
  counters::Counters counters(std::move(engine), counting);
  const auto office = TRY(open_backoffice(*store, settings));
  const ServedParts parts{*store, kafka::StoreAccess::to(*store), &counters, office.get()};
  const Services services = TRY(Services::start(parts, settings, serving.options));
  log_serving_folder(settings, services.server());
  return serving.process.run(services.server());
}

kafka::StoreAccess access_through(cluster::LeaderStore& leader, Store& local) {
  return {.writer = leader,
          .meta = leader,
          .source = leader,
          .reader = local,
          .policy = local,
          .has_other_servers = true,
          .catch_up = [&leader] { return leader.catch_up(); }};
}

// Returns on a signal, or when the log has been trimmed past the copy. The server that then follows
// must have the same port, and must not bring back a token that SIGHUP has revoked.
Result<> run_replica(Serving& serving, cluster::LocalNode& node, api::Server& server) {
  const std::string& advertised = serving.settings.advertise.text;
  node.advertise(advertised.empty() ? server.url() : advertised);
  log_serving_folder(serving.settings, server);
  serving.options.listen = TRY(net::Address::parse_url(server.url(), "--listen")).to_string();
  const auto reload = [&serving](api::Server& running, const Settings& fresh) -> Result<> {
    api::SecurityOptions security = TRY(security_options(fresh));
    TRY(running.reload(security));
    serving.options.security = std::move(security);
    return {};
  };
  return serving.process.run(server, reload, [&node] { return node.is_trimmed_past(); });
}

Result<> serve_copy(Serving& serving, cluster::LocalNode& node,
                    std::unique_ptr<counters::Engine> redis) {
  const Settings& settings = serving.settings;
  const std::stop_token stop = serving.process.stopping();
  const std::unique_ptr<Store> store = TRY(node.open_store(stop));
  auto engine = TRY(choose_counter_engine(settings, std::move(redis), node.database()));

  node.allow_leading();
  cluster::LeaderStore leader(node, *store, stop);
  counters::Options counting;
  // Its reads pass a barrier, so the server has every acknowledged write before it listens.
  const auto store_settings = [&]() -> Result<> {
    TRY(set_lifecycle(leader, settings.lifecycle));
    counting = TRY(counter_options(settings, leader));
    return {};
  };
  TRY(node.keep_trying(store_settings, stop));
  counters::Counters counters(std::move(engine), counting);
  const auto office = TRY(open_backoffice(leader, settings));
  const ServedParts parts{*store, access_through(leader, *store), &counters, office.get()};
  serving.options.cluster = &node;
  Services services = TRY(Services::start(parts, settings, serving.options));

  Result<> ended = run_replica(serving, node, services.server());
  services.stop();
  node.stop();  // another server takes over while the rest closes
  return ended;
}

Result<> serve_replica(Serving& serving) {
  const Settings& settings = serving.settings;
  const std::unique_ptr<replication::SharedLog> log = TRY(open_shared_log(settings));
  const net::TlsContext::Shared tls = TRY(net::TlsContext::for_client(settings.tls_authorities));
  const cluster::NodeOptions options{served_store_options(settings),
                                     settings.memory.recent_entry_bytes, tls};
  const std::jthread watcher = serving.process.watch_signals();
  const std::stop_token stop = serving.process.stopping();
  for (;;) {
    std::unique_ptr<counters::Engine> redis = TRY(open_redis_counters(settings));
    const auto node = cluster::LocalNode::start(*log, options, stop);
    Result<> ended = node ? serve_copy(serving, **node, std::move(redis)) : Result<>(node.error());
    if (stop.stop_requested()) return {};
    if (!node || !(*node)->is_trimmed_past()) return ended;
  }
}

Result<> check_log_usage(const Arguments& arguments, const Settings& settings, bool is_sharded) {
  const RawSetting& log = settings.log;
  const bool leaves_log = arguments.has(kLeaveLogFlag.name);
  if (is_sharded && (leaves_log || !log.text.empty())) {
    return invalid_parameter(
        leaves_log ? std::string(kLeaveLogFlag.name) : log.source,
        "is for the embedded store, and cannot go with " + settings.store_source);
  }
  if (log.text.empty()) {
    if (settings.advertise.origin != Origin::kFlag) return {};
    return invalid_parameter("--advertise", "goes with --log");
  }
  if (leaves_log) return invalid_parameter(kLeaveLogFlag.name, "cannot go with " + log.source);
  const net::Address listen = TRY(net::Address::parse(settings.listen, "--listen"));
  if (!listen.is_wildcard() || !settings.advertise.text.empty()) return {};
  return invalid_parameter(
      "--advertise",
      fmt::format("must give the URL at which other servers reach this one, since it listens on {}",
                  settings.listen));
}

Result<Exit> serve(const Arguments& arguments, const Settings& settings) {
  const bool is_sharded = TRY(own_store_location(settings)) == StoreLocation::kDatabases;
  TRY(check_log_usage(arguments, settings, is_sharded));
  TRY(check_kafka(settings.kafka));
  if (settings.verifying.is_continuous && !is_sharded) {
    return invalid_parameter("--verify-continuously",
                             "checks a sharded store's relay, so it goes with --store");
  }
  ServerProcess process(arguments, settings);
  api::Options options = TRY(server_options(settings));
  Serving serving{arguments, settings, process, std::move(options)};
  const auto serve_embedded = settings.log.text.empty() ? serve_folder : serve_replica;
  TRY(is_sharded ? serve_databases(serving) : serve_embedded(serving));
  log_info("Stopped");
  return Exit::kDone;
}

}  // namespace

Subcommand serve_command() {
  return {
      .name = "serve",
      .summary = "Run the server",
      .examples = {"orderbase serve --data ./orders",
                   "orderbase serve --listen 127.0.0.1:8400 --memory 512MiB",
                   "orderbase serve --data ./orders --log mysql://shop@db1/shop",
                   "orderbase serve --redis redis://127.0.0.1:6379",
                   "orderbase serve --kafka kafka1:9092 --kafka-in orders --kafka-out changes",
                   "orderbase serve --store mysql://shop@db1/shop --store mysql://shop@db2/shop",
                   "orderbase serve --store mongodb://mongos1,mongos2/shop"},
      .flags = {kLeaveLogFlag},
      .settings = {"data",
                   "log",
                   "advertise",
                   "store",
                   "shards",
                   "feed-retention",
                   "listen",
                   "tls-ca",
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
