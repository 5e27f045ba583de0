// GET /metrics. docs/monitoring.md describes each metric.

#include <filesystem>
#include <fstream>
#include <limits>

#include <prometheus/text_serializer.h>
#include <unistd.h>

#include "api/handlers/cluster.h"
#include "api/handlers/handlers.h"
#include "api/request/route.h"
#include "store/expiry.h"
#include "store/maintenance.h"
#include "store/placement.h"

namespace orderbase::api {
namespace {

using prometheus::MetricType;

class Exposition {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  void gauge(std::string_view name, std::string_view help, auto value, Labels labels = {}) {
    add(MetricType::Gauge, name, help, std::move(labels)).gauge.value = static_cast<double>(value);
  }

  void counter(std::string_view name, std::string_view help, std::uint64_t value,
               Labels labels = {}) {
    add(MetricType::Counter, name, help, std::move(labels)).counter.value =
        static_cast<double>(value);
  }

  // `counts` has one more element than `bounds`, for the bucket without an upper bound.
  void histogram(std::string_view name, std::string_view help, const auto& bounds,
                 const auto& counts, double sum, Labels labels = {}) {
    auto& histogram = add(MetricType::Histogram, name, help, std::move(labels)).histogram;
    histogram.sample_sum = sum;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      histogram.sample_count += counts.at(i);
      histogram.bucket.push_back(
          {histogram.sample_count, i < bounds.size() ? static_cast<double>(bounds.at(i))
                                                     : std::numeric_limits<double>::infinity()});
    }
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  prometheus::ClientMetric& add(MetricType type, std::string_view name, std::string_view help,
                                Labels labels) {
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end())
      family = families_.insert(family, {std::string(name), std::string(help), type});
    return family->metric.emplace_back(prometheus::ClientMetric{.label = std::move(labels)});
  }

  std::vector<prometheus::MetricFamily> families_;
};

double in_seconds(Timestamp milliseconds) {
  return static_cast<double>(milliseconds) / 1e3;
}

void expose_route(Exposition& out, const Exposition::Labels& route,
                  const RequestStats::RouteStats& stats) {
  const auto count = [&](std::string_view code, std::uint64_t requests) {
    Exposition::Labels labels = route;
    labels.push_back({"code", std::string(code)});
    out.counter("orderbase_requests_total", "Requests answered, by ok or the error's code.",
                requests, std::move(labels));
  };
  if (std::ranges::all_of(stats.by_latency, [](const auto& some) { return some == 0; })) return;
  count("ok", stats.successes);
  for (std::size_t code = 0; code < kErrorCodes; ++code) {
    if (const std::uint64_t errors = stats.errors.at(code); errors > 0)
      count(name_of(static_cast<ErrorCode>(code)), errors);
  }
  out.histogram("orderbase_request_duration_seconds",
                "From a request's head to the start of its answer, less a long poll's wait.",
                kLatencySeconds, stats.by_latency, static_cast<double>(stats.nanoseconds) / 1e9,
                route);
}

void expose_requests(Exposition& out, const ServerContext& context) {
  const std::vector<RequestStats::RouteStats>& stats = context.stats.routes();
  for (std::size_t index = 0; index < context.routes.size(); ++index) {
    const Route& route = context.routes[index];
    expose_route(out,
                 {{"method", std::string(route.method)}, {"route", std::string(route.pattern)}},
                 stats[index]);
  }
  expose_route(out, {{"method", "other"}, {"route", "other"}}, stats.back());
  if (const http::Server* http_server = context.http_server)
    out.gauge("orderbase_connections", "Open connections.", http_server->connections());
  out.gauge("orderbase_connections_limit", "The most connections that are served.",
            context.options.max_connections);
}

void expose_process(Exposition& out, const ServerContext& context) {
  const Options& options = context.options;
  out.gauge("orderbase_build_info", "The version, as a label.", 1, {{"version", options.version}});
  out.gauge("process_start_time_seconds", "When it started.", in_seconds(context.started_at));
  out.gauge("orderbase_reload_failed", "Whether the last SIGHUP changed nothing.",
            context.reload_has_failed.load());
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  out.gauge("process_resident_memory_bytes", "Memory in use.", pages * sysconf(_SC_PAGESIZE));
  out.gauge("orderbase_memory_limit_bytes", "The setting memory.", options.memory_bytes);
  std::error_code no_folder;
  const std::filesystem::space_info disk = space(options.data_folder, no_folder);
  if (no_folder) return;
  out.gauge("orderbase_disk_free_bytes", "Room on the data folder's disk.", disk.available);
  out.gauge("orderbase_disk_size_bytes", "The size of the data folder's disk.", disk.capacity);
}

void expose_backoffice(Exposition& out, backoffice::BackOffice& office, const cluster::Node* node) {
  // The status asks the feed, which on a replica would wait for a leader.
  const Result<> has_leader = node != nullptr ? node->check_ready() : Result<>();
  const auto answer = has_leader ? office.status() : has_leader.error();
  out.gauge("orderbase_backoffice_following", "Whether the back office follows the change feed.",
            answer && !answer->value.problem);
  if (!answer) return;
  out.gauge("orderbase_backoffice_lag_seconds", "The age of the oldest change that it may lack.",
            in_seconds(answer->freshness.caught_up ? 0 : answer->freshness.lag_ms));
  out.gauge("orderbase_backoffice_orders", "Orders in its copy.", answer->value.orders);
  out.gauge("orderbase_backoffice_disk_bytes", "The size of its copy.", answer->value.disk_bytes);
}

void expose_verifies(Exposition& out, Store& store) {
  using enum VerifyKind;
  for (const auto& [kind, name] : {std::pair(kFull, "full"), std::pair(kIncremental, "incremental"),
                                   std::pair(kContinuous, "continuous")}) {
    const Result<LastVerifyRecord> remembered = read_last_verify(store, kind);
    if (!remembered) return;
    if (!remembered->last) continue;
    const LastVerify& last = *remembered->last;
    out.gauge("orderbase_verify_differences", "Those that the last verify found and left.",
              last.differences - std::min(last.repaired, last.differences), {{"kind", name}});
    out.gauge("orderbase_verify_time_seconds", "When the last verify ended.", in_seconds(last.at),
              {{"kind", name}});
  }
}

void expose_databases(Exposition& out, Placement& placement) {
  for (const DatabaseState& database :
       placement.list_databases().value_or(std::vector<DatabaseState>())) {
    const Exposition::Labels labels{{"database", database.address}};
    out.gauge("orderbase_database_up", "Whether the database answers.", !database.problem, labels);
    if (!database.relay) continue;
    out.gauge("orderbase_relay_lag_seconds", "The longest delivery to the database of late.",
              in_seconds(database.relay->lag_ms), labels);
  }
}

void expose_connector(Exposition& out, const kafka::Status& status) {
  const Exposition::Labels labels{{"direction", std::string(status.direction)},
                                  {"topic", status.topic}};
  out.gauge("orderbase_kafka_moving", "Whether nothing holds it up.", !status.problem, labels);
  out.counter("orderbase_kafka_messages_total", "Messages stored or published.", status.messages,
              labels);
  out.counter("orderbase_kafka_set_aside_total", "Dead letters, or orders that were shortened.",
              status.set_aside, labels);
  if (status.direction == "in") {
    out.gauge("orderbase_kafka_loss", "Whether Kafka has dropped messages that may be unread.",
              status.loss.has_value(), labels);
  }
  if (status.lag_messages) {
    out.gauge("orderbase_kafka_lag_messages", "Those past the store's offsets.",
              *status.lag_messages, labels);
  }
  if (status.lag_ms) {
    out.gauge("orderbase_kafka_lag_seconds",
              "The age of the oldest change that the topic may lack.", in_seconds(*status.lag_ms),
              labels);
  }
}

void expose_log_size(Exposition& out, cluster::Node& node) {
  const Result<cluster::Node::LogSize> size = node.log_size();
  if (!size) return;
  out.gauge("orderbase_log_entries", "Entries of the log that are not trimmed.", size->entries);
  out.gauge("orderbase_log_bytes", "The size of those entries.", size->bytes);
  const Timestamp now = system_time();
  out.gauge("orderbase_log_oldest_entry_age_seconds", "The age of the first of those entries.",
            in_seconds(std::max<Timestamp>(now - size->oldest_at.value_or(now), 0)));
}

void expose_replica(Exposition& out, cluster::Node& node) {
  using enum replication::Standing;
  const ClusterView view(node);
  const replication::ReplicaStatus& status = view.status;
  out.gauge("orderbase_replica_leader", "Whether this server leads.", node.leads());
  out.gauge("orderbase_replica_has_leader", "Whether it knows of a leader.",
            view.leader.has_value());
  out.gauge("orderbase_replica_members", "Running servers of its log.", view.members.size());
  for (const auto& [standing, name] :
       {std::pair(kAgrees, "agrees"), std::pair(kTrimmedPast, "trimmed_past"),
        std::pair(kAhead, "ahead"), std::pair(kDiverged, "diverged")}) {
    out.gauge("orderbase_replica_standing", "How its copy relates to the log.",
              status.standing == standing, {{"standing", name}});
  }
  out.counter("orderbase_replica_terms_total", "Times that it took the lead.", status.terms_led);
  out.counter("orderbase_replica_mended_commits_total",
              "Commits that the log had lost, and that it put back.", status.mended_entries);
  for (const replication::Member& member : view.members) {
    if (member.id != status.id) continue;
    out.gauge("orderbase_replica_position", "The last entry in its copy.", member.position);
    out.gauge("orderbase_replica_lag_seconds", "How long ago its copy last had the whole log.",
              in_seconds(static_cast<Timestamp>(member.lag_ms)));
  }
  expose_log_size(out, node);
}

void expose_store(Exposition& out, const ServerContext& context, Store& store) {
  out.gauge("orderbase_ready", "Whether the store takes writes.",
            check_ready(context, store).has_value());
  const StoreStats stats = store.stats();
  out.histogram("orderbase_commit_orders", "Orders in each commit.", kCommitSizeBounds,
                stats.commits_by_size, static_cast<double>(stats.committed_commands));
  out.counter("orderbase_recoveries_total", "Recoveries from a failure of the disk.",
              stats.recoveries);
  expose_verifies(out, store);
  if (Placement* placement = store.placement()) expose_databases(out, *placement);
}

}  // namespace

Result<> report_metrics(const Call& call) {
  return call.context.metrics_pool.submit(
      call.exchange, [&context = call.context, to = call.exchange]() -> Result<> {
        Exposition out;
        expose_requests(out, context);
        expose_process(out, context);
        for (const auto& connector : context.options.connectors)
          expose_connector(out, connector->status());
        if (context.office != nullptr)
          expose_backoffice(out, *context.office, context.options.cluster);
        if (Store* store = context.own_store()) expose_store(out, context, *store);
        if (cluster::Node* node = context.options.cluster) {
          expose_replica(out, *node);
          out.counter("orderbase_forwarded_requests_total", "Requests passed on to the leader.",
                      context.forwarded_requests);
        }
        if (const ExpirySweeper* sweeper = context.options.sweeper) {
          out.counter("orderbase_expired_orders_total", "Orders that this server's sweep expired.",
                      sweeper->expired());
        }
        post_reply(
            to, {.body = out.text(), .content_type = "text/plain; version=0.0.4; charset=utf-8"});
        return {};
      });
}

}  // namespace orderbase::api
