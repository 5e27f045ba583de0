#include "workloads/workloads.h"

#include <array>

#include "workloads/measures.h"

namespace orderbase::bench {
namespace {

Result<Measurement> load_rate(const WorkloadContext& context) {
  return Measurement{static_cast<double>(context.checker.stored_ids().size()) /
                     context.load_time.count()};
}

Result<Measurement> disk(const WorkloadContext& context) {
  return Measurement{static_cast<double>(TRY(context.backend.disk_bytes())) /
                     static_cast<double>(context.checker.stored_ids().size())};
}

Result<Measurement> memory(const WorkloadContext& context) {
  return Measurement{static_cast<double>(TRY(context.backend.peak_memory()))};
}

constexpr Workload with_backoffice(Metric metric,
                                   Result<Measurement> (*measure)(const WorkloadContext&),
                                   bool for_peers = false) {
  return {.metric = metric, .measure = measure, .for_peers = for_peers, .with_backoffice = true};
}

// Batches come before single creates. PostgreSQL logs a full page image at a page's first change
// after a checkpoint, and has done so by the end of the batches.
constexpr auto kWorkloads = std::to_array<Workload>({
    {{"import", "Import, ready to query", Unit::kPerSecond, 3}, load_rate},
    {{"disk", "Disk an order", Unit::kBytes, 4}, disk},
    {{"reads", "Reads: 90% by id, 9% buyer, 1% seller", Unit::kPerSecond, 3}, reads},
    {{"constant", "Those reads, to a constant answer", Unit::kTimes, {}, {}, 0.6},
     reads_to_constant,
     false},
    {{"total", "Large seller: filtered total", Unit::kSeconds, 300}, filtered_total},
    {{"deep-page", "Large seller: middle page", Unit::kSeconds, 300}, deep_page},
    {{"no-match", "Large seller: filter matches nothing", Unit::kSeconds, 300}, no_match},
    with_backoffice({"catch-up", "Back office: catching up", Unit::kPerSecond}, catch_up_rate),
    with_backoffice({"copy-disk", "Back office: disk an order", Unit::kBytes}, copy_disk),
    with_backoffice({"top-sellers", "A month's top 10 sellers", Unit::kSeconds, 10}, top_sellers,
                    /*for_peers=*/true),
    with_backoffice({"by-day", "A year's revenue by day", Unit::kSeconds, 10}, revenue_by_day,
                    /*for_peers=*/true),
    with_backoffice({"text-search", "Search for words, p99", Unit::kSeconds, {}, 0.1}, text_search),
    with_backoffice({"price-search", "Search for a price, p99", Unit::kSeconds, {}, 0.1},
                    price_search),
    with_backoffice({"isolation", "p99 by id beside two reports, to quiet", Unit::kTimes, {}, 2},
                    reads_beside_reports),
    with_backoffice({"lag", "Longest lag at 2,000 creates a second", Unit::kSeconds, {}, 1},
                    copy_lag),
    {{"kafka-out", "From a create to its message, p99", Unit::kSeconds}, publishing_lag, false},
    {{"batches", "Creates in batches of 500", Unit::kPerSecond, 8}, batches},
    {{"hot-creates", "Single creates, one hot seller", Unit::kPerSecond, 12}, hot_creates},
    {{"creates", "Single creates, no hot seller", Unit::kPerSecond}, spread_creates},
    {{"kafka-in", "Draining a topic, to batches", Unit::kTimes, {}, {}, 0.6},
     kafka_to_batches,
     false},
    {{"flood-batches", "Batches at 5 times capacity, to best", Unit::kTimes, {}, {}, 0.8},
     overload_batches,
     false},
    {{"flood-creates", "Creates from 5,120 clients, to best", Unit::kTimes, {}, {}, 0.8},
     overload_creates,
     false},
    with_backoffice({"office-batches", "Batches of 500, beside the back office", Unit::kPerSecond},
                    backoffice_batches),
    with_backoffice(
        {"office-creates", "Hot single creates, beside the back office", Unit::kPerSecond},
        backoffice_creates),
    {{"restart", "Restart after SIGKILL", Unit::kSeconds}, restart, false},
    {{"live-import", "Import into the live store, and reads meanwhile", Unit::kPerSecond},
     live_import,
     false},
    {{"wide-import", "Import of 1 KB rows in 100 files", Unit::kPerSecond}, wide_import, false},
    {{"import-memory", "Importer's memory at ten times the file", Unit::kBytes, {}, 512 << 20},
     import_memory,
     false,
     true},
    {{"memory", "Peak resident memory", Unit::kBytes, {}, 1 << 30}, memory, false},
});

constexpr auto kMysqlWorkloads = std::to_array<Workload>({
    {{"mysql-import", "Import, ready to query", Unit::kPerSecond}, load_rate},
    {{"mysql-reads", "Reads: 90% by id, 9% buyer, 1% seller", Unit::kPerSecond}, reads},
    {.metric = {"mysql-cached-reads", "The same reads, with the cache", Unit::kPerSecond},
     .measure = reads,
     .for_peers = false,
     .with_cache = true},
    {{"mysql-total", "Large seller: filtered total", Unit::kSeconds}, filtered_total},
    {{"mysql-deep-page", "Large seller: middle page", Unit::kSeconds}, deep_page},
    {{"mysql-lag", "Relay's lag at 2,000 creates a second, p99", Unit::kSeconds, {}, 1},
     relay_lag,
     false},
    {{"mysql-batches", "Creates in batches of 500", Unit::kPerSecond}, batches},
    {{"mysql-hot-creates", "Single creates, one hot seller", Unit::kPerSecond, 3}, hot_creates},
    {{"mysql-memory", "Peak resident memory", Unit::kBytes, {}, 512 << 20}, memory, false},
});

constexpr auto kMongodbWorkloads = std::to_array<Workload>({
    {{"mongodb-import", "Import, ready to query", Unit::kPerSecond}, load_rate},
    {{"mongodb-reads", "Reads: 90% by id, 9% buyer, 1% seller", Unit::kPerSecond}, reads},
    {{"mongodb-batches", "Creates in batches of 500", Unit::kPerSecond}, batches},
    {{"mongodb-hot-creates", "Single creates, one hot seller", Unit::kPerSecond, 3}, hot_creates},
    {{"mongodb-memory", "Peak resident memory", Unit::kBytes, {}, 512 << 20}, memory, false},
});

}  // namespace

std::span<const Workload> mongodb_workloads() {
  return kMongodbWorkloads;
}

std::span<const Workload> mysql_workloads() {
  return kMysqlWorkloads;
}

std::span<const Workload> all_workloads() {
  return kWorkloads;
}

Traffic traffic_of(const WorkloadContext& context, const QuerySequence& series) {
  Backend& backend = context.backend;
  Checker& checker = context.checker;
  return Traffic({
      [&backend] { return backend.connect(); },
      [&backend, series](std::uint64_t position) { return backend.prepare(series(position)); },
      [&checker, series](std::uint64_t position) { checker.record_sent(series(position)); },
      [&checker, series](std::uint64_t position, const Answer& answer) {
        return checker.check(series(position), answer);
      },
      [&backend] { return backend.settle(); },
  });
}

Result<Measurement> best_rate(const WorkloadContext& context, const QuerySequence& series,
                              std::span<const std::size_t> connection_counts, std::size_t samples) {
  return traffic_of(context, series).best_rate(connection_counts, context.duration, samples);
}

}  // namespace orderbase::bench
