#include "comparison.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <map>
#include <memory>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "backends/backend.h"
#include "data/model.h"
#include "data/orders.h"
#include "measure/report.h"
#include "replicas/works.h"
#include "system/host.h"
#include "system/process.h"
#include "workloads/checker.h"
#include "workloads/counters.h"
#include "workloads/money.h"
#include "workloads/workloads.h"

namespace orderbase::bench {
namespace {

template <typename Server>
struct BackendSpec {
  std::string_view name;
  std::string_view title;
  Result<std::unique_ptr<Server>> (*start)(const std::filesystem::path& folder);
  bool is_peer;
  bool only_imports = false;
};

template <Commits kCommits>
Result<std::unique_ptr<Backend>> start_mariadb_with(const std::filesystem::path& folder) {
  return start_mariadb(folder, kCommits);
}

template <Commits kCommits, int kImportBatch>
Result<std::unique_ptr<Backend>> start_sharded_with(const std::filesystem::path& folder) {
  return start_sharded(folder, kCommits, kImportBatch);
}

constexpr auto kBackends = std::to_array<BackendSpec<Backend>>({
    {"orderbase", "Orderbase", start_orderbase, false},
    {"postgres", "PostgreSQL", start_postgres, true},
    {"mariadb", "MariaDB", start_mariadb_with<Commits::kSynced>, true},
});

constexpr auto kMysqlBackends = std::to_array<BackendSpec<Backend>>({
    {"orderbase", "Orderbase on MariaDB", start_sharded_with<Commits::kSynced, kDefaultImportBatch>,
     false},
    {"orderbase", "The same, --batch 20", start_sharded_with<Commits::kSynced, 20>, false, true},
    {"orderbase", "The same, unsynced", start_sharded_with<Commits::kUnsynced, kDefaultImportBatch>,
     false, true},
    {"mariadb", "MariaDB", start_mariadb_with<Commits::kSynced>, true},
    {"mariadb", "MariaDB, unsynced", start_mariadb_with<Commits::kUnsynced>, true, true},
});

constexpr auto kMongodbBackends = std::to_array<BackendSpec<Backend>>({
    {"orderbase", "Orderbase on MongoDB", start_on_mongodb, false},
    {"mongodb", "MongoDB", start_mongodb, true},
});

constexpr auto kMoneyBackends = std::to_array<BackendSpec<MoneyBackend>>({
    {"orderbase", "Orderbase", start_orderbase_money, false},
    {"postgres", "PostgreSQL", start_postgres_money, true},
});

constexpr auto kCounterBackends = std::to_array<BackendSpec<CounterBackend>>({
    {"orderbase", "Orderbase", start_orderbase_counters, false},
    {"redis", "Redis", start_redis, true},
});

std::vector<Metric> metrics_of(const auto& workloads) {
  std::vector<Metric> metrics;
  metrics.reserve(workloads.size());
  for (const auto& workload : workloads) metrics.push_back(workload.metric);
  return metrics;
}

void add_names(std::vector<std::string>& names, const auto& rows) {
  for (const auto& row : rows) {
    if (std::ranges::count(names, row.name) == 0) names.emplace_back(row.name);
  }
}

bool is_chosen(std::string_view name, std::span<const std::string> choice) {
  return choice.empty() || std::ranges::count(choice, name) > 0;
}

bool is_any_chosen(const auto& rows, std::span<const std::string> choice) {
  return std::ranges::any_of(rows, [&](const auto& row) { return is_chosen(row.name, choice); });
}

bool runs_on(const auto& spec, const auto& workload, const Options& options) {
  if (workload.only_if_named && options.workloads.empty()) return false;
  return is_chosen(workload.metric.name, options.workloads) &&
         (workload.for_peers || !spec.is_peer);
}

void log_progress(std::string_view who, std::string_view what) {
  static const auto started = std::chrono::steady_clock::now();
  const Seconds elapsed = std::chrono::steady_clock::now() - started;
  fmt::print(stderr, "[{:5.1f} s] {}: {}\n", elapsed.count(), who, what);
}

void record(BackendResults& results, const Metric& metric, const Measurement& measured) {
  log_progress(results.title,
               fmt::format("{} {}", metric.name, format_value(measured.value, metric.unit)));
  results.measurements.emplace(metric.name, measured);
}

Result<Model> model_of_stored(std::uint64_t count) {
  log_progress("Model", "working out the right answers");
  const Orders orders = Orders::stored();
  Model model;
  for (std::uint64_t index = 0; index < count; ++index) {
    if (interrupted()) return failure("interrupted");
    model.add(orders.at(index));
  }
  return model;
}

Result<BackendResults> run_backend(const BackendSpec<Backend>& spec, const Options& options,
                                   Model& model, std::span<const Workload> workloads) {
  const ScratchFolder folder = TRY(ScratchFolder::create_in(options.scratch));
  const std::unique_ptr<Backend> backend = TRY(spec.start(folder.path()));
  BackendResults results{spec.title, spec.is_peer, TRY(backend->version())};

  log_progress(spec.title, fmt::format("loading {} orders", fmt::group_digits(options.orders)));
  Loaded loaded = TRY(backend->load(Orders::stored(), options.orders));
  Checker checker(*backend, model, std::move(loaded.ids));
  TRY(checker.check_accounts_of(Orders::stored().at(options.orders - 1)));
  log_progress(spec.title, "loaded");

  for (const Workload& workload : workloads.first(spec.only_imports ? 1 : workloads.size())) {
    if (!runs_on(spec, workload, options)) continue;
    TRY(backend->use_backoffice(workload.with_backoffice));
    TRY(backend->use_cache(workload.with_cache));
    const Measurement measured = TRY(workload.measure(
        {*backend, checker, Seconds(options.seconds), loaded.time, options.scratch}));
    record(results, workload.metric, measured);
  }
  model.truncate(options.orders);
  return results;
}

// Returns the number of the large board's members: a million by default.
std::uint64_t large_board(const Options& options) {
  return options.orders / 5;
}

Result<BackendResults> run_backend(const BackendSpec<CounterBackend>& spec,
                                   const Options& options) {
  const ScratchFolder folder = TRY(ScratchFolder::create_in(options.scratch));
  const std::unique_ptr<CounterBackend> backend = TRY(spec.start(folder.path()));
  BackendResults results{spec.title, spec.is_peer, TRY(backend->version())};
  CounterContext context{*backend, Seconds(options.seconds), large_board(options)};
  for (const auto& [metric, measure] : counter_workloads()) {
    if (is_chosen(metric.name, options.workloads)) record(results, metric, TRY(measure(context)));
  }
  return results;
}

// Each workload gets a new store, so that none runs beside the background work of another.
Result<BackendResults> run_backend(const BackendSpec<MoneyBackend>& spec, const Options& options) {
  BackendResults results{spec.title, spec.is_peer};
  for (const MoneyWorkload& workload : money_workloads()) {
    if (!runs_on(spec, workload, options)) continue;
    const ScratchFolder folder = TRY(ScratchFolder::create_in(options.scratch));
    const std::unique_ptr<MoneyBackend> backend = TRY(spec.start(folder.path()));
    results.version = TRY(backend->version());
    record(results, workload.metric,
           TRY(workload.measure({*backend, Seconds(options.seconds), options.orders / 5})));
  }
  return results;
}

// Returns a table, and a list that starts with `note`.
Result<std::string> compare(const auto& specs, std::span<const Metric> metrics, std::string note,
                            const Options& options, auto&... known) {
  std::vector<BackendResults> all_results;
  for (const auto& spec : specs) {
    if (!is_chosen(spec.name, options.backends)) continue;
    if (spec.only_imports && !is_chosen(metrics.front().name, options.workloads)) continue;
    Result<BackendResults> results = run_backend(spec, options, known...);
    if (!results) return failure(fmt::format("{}: {}", spec.title, results.error().message));
    if (results->measurements.empty()) continue;
    note += fmt::format("\n- {} {}", results->title, results->version);
    all_results.push_back(*std::move(results));
  }
  return fmt::format("{}\n- {}\n\n", format_table(metrics, all_results), note);
}

Result<std::string> compare_orders(const auto& specs, std::span<const Workload> workloads,
                                   const Options& options) {
  const std::vector<Metric> metrics = metrics_of(workloads);
  if (!is_any_chosen(metrics, options.workloads) || !is_any_chosen(specs, options.backends))
    return "";
  Model model = TRY(model_of_stored(options.orders));
  const std::string note = fmt::format(
      "{} orders stored, {} of them the large seller's", fmt::group_digits(options.orders),
      fmt::group_digits(model.total({Role::kSeller, Orders::large_seller()})));
  return compare(specs, metrics, note, options, model, workloads);
}

Result<std::string> compare_money(const Options& options) {
  const std::vector<Metric> metrics = metrics_of(money_workloads());
  if (!is_any_chosen(metrics, options.workloads) ||
      !is_any_chosen(kMoneyBackends, options.backends))
    return "";
  return compare(kMoneyBackends, metrics,
                 "Each workload starts with an empty store, and Orderbase has its default settings",
                 options);
}

Result<std::string> compare_counters(const Options& options) {
  const std::vector<Metric> metrics = metrics_of(counter_workloads());
  if (!is_any_chosen(metrics, options.workloads) ||
      !is_any_chosen(kCounterBackends, options.backends))
    return "";
  const std::string note =
      fmt::format("Boards of {} and 100 members; p50 and p99 are the large one's",
                  fmt::group_digits(large_board(options)));
  return compare(kCounterBackends, metrics, note, options);
}

std::string name_on(const LogKind& kind, const ReplicaWork& work) {
  return fmt::format("{}-{}", kind.prefix, work.name);
}

struct ReplicaResults {
  std::map<std::string_view, Table> tables;  // by the work's name
  PeerRates peer;
  std::string versions;
};

// The works share the database, and each starts its own servers on a new log.
Result<> run_replicas(const LogKind& kind, const Options& options, ReplicaResults& results) {
  const auto is_wanted = [&](const ReplicaWork& work) {
    return is_chosen(name_on(kind, work), options.workloads);
  };
  if (std::ranges::none_of(replica_works(), is_wanted)) return {};
  LogDatabase database = TRY(kind.start(options.scratch));
  results.versions += fmt::format("- {} {}\n", database.title, database.version);
  const ReplicaContext context{.database = database,
                               .peer = results.peer,
                               .duration = Seconds(options.seconds),
                               .orders = options.orders,
                               .scratch = options.scratch};
  for (const ReplicaWork& work : replica_works()) {
    if (!is_wanted(work)) continue;
    log_progress("Replicas", name_on(kind, work));
    const Result<Table> table = work.measure(context);
    if (!table) return failure(fmt::format("{}: {}", name_on(kind, work), table.error().message));
    std::fputs(format_markdown(*table).c_str(), stderr);
    Table& whole = results.tables[work.name];
    whole.insert(whole.end(), table->begin() + (whole.empty() ? 0 : 1), table->end());
  }
  return {};
}

Result<std::string> compare_replicas(const Options& options) {
  if (!is_chosen("orderbase", options.backends)) return "";
  ReplicaResults results{.peer = {.is_wanted = is_chosen("mariadb", options.backends)}};
  for (const LogKind& kind : log_kinds()) TRY(run_replicas(kind, options, results));
  if (results.tables.empty()) return "";
  std::string report;
  for (const ReplicaWork& work : replica_works()) {
    if (const auto found = results.tables.find(work.name); found != results.tables.end())
      report += fmt::format("{}\n{}\n\n", format_markdown(found->second), work.note);
  }
  return fmt::format("{}- Rates are measured with {} orders stored first\n- Orderbase {}\n{}\n",
                     report, fmt::group_digits(options.orders), program_version(),
                     results.versions);
}

}  // namespace

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  add_names(names, kBackends);
  add_names(names, kMongodbBackends);
  add_names(names, kCounterBackends);
  return names;
}

std::vector<std::string> workload_names() {
  std::vector<std::string> names;
  add_names(names, metrics_of(all_workloads()));
  add_names(names, metrics_of(money_workloads()));
  add_names(names, metrics_of(mysql_workloads()));
  add_names(names, metrics_of(mongodb_workloads()));
  for (const LogKind& kind : log_kinds()) {
    for (const ReplicaWork& work : replica_works()) names.push_back(name_on(kind, work));
  }
  add_names(names, metrics_of(counter_workloads()));
  return names;
}

Result<std::string> run_comparison(const Options& options) {
  std::string report = TRY(compare_orders(kBackends, all_workloads(), options));
  report += TRY(compare_money(options));
  Options smaller = options;
  smaller.orders /= 5;
  report += TRY(compare_orders(kMysqlBackends, mysql_workloads(), smaller));
  smaller.orders /= 5;
  report += TRY(compare_orders(kMongodbBackends, mongodb_workloads(), smaller));
  smaller.orders /= 2;
  report += TRY(compare_replicas(smaller));
  report += TRY(compare_counters(options));
  report += fmt::format("Measured rounds of {} s, on {}.\n", options.seconds, describe_hardware());
  if (const Options full; options.orders < full.orders)
    report += fmt::format("The targets are set for {} orders.\n", fmt::group_digits(full.orders));
  return report;
}

}  // namespace orderbase::bench
