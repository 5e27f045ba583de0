#include "workloads.h"

#include <array>

#include "import_workloads.h"
#include "kafka_workloads.h"
#include "office_workloads.h"
#include "read_workloads.h"
#include "write_workloads.h"

namespace orderbase::bench {
namespace {

Result<Measurement> load_rate(const Subject& subject) {
  return Measurement{static_cast<double>(subject.referee.stored_ids().size()) /
                     subject.load_time.count()};
}

Result<Measurement> disk(const Subject& subject) {
  return Measurement{static_cast<double>(TRY(subject.contender.disk_bytes())) /
                     static_cast<double>(subject.referee.stored_ids().size())};
}

Result<Measurement> memory(const Subject& subject) {
  return Measurement{static_cast<double>(TRY(subject.contender.peak_memory()))};
}

constexpr Workload in_office(Goal goal, Result<Measurement> (*measure)(const Subject&),
                             bool for_peers = false) {
  return {.goal = goal, .measure = measure, .for_peers = for_peers, .with_backoffice = true};
}

// Batches come before single creates so that PostgreSQL has by then logged the whole-page images
// that the first change to each page after a checkpoint costs it.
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
    in_office({"catch-up", "Back office: catching up", Unit::kPerSecond}, catch_up_rate),
    in_office({"copy-disk", "Back office: disk an order", Unit::kBytes}, copy_disk),
    in_office({"top-sellers", "A month's top 10 sellers", Unit::kSeconds, 10}, top_sellers,
              /*for_peers=*/true),
    in_office({"by-day", "A year's revenue by day", Unit::kSeconds, 10}, revenue_by_day,
              /*for_peers=*/true),
    in_office({"text-search", "Search for words, p99", Unit::kSeconds, {}, 0.1}, text_search),
    in_office({"price-search", "Search for a price, p99", Unit::kSeconds, {}, 0.1}, price_search),
    in_office({"isolation", "p99 by id beside two reports, to quiet", Unit::kTimes, {}, 2},
              reads_beside_reports),
    in_office({"lag", "Longest lag at 2,000 creates a second", Unit::kSeconds, {}, 1}, copy_lag),
    {{"kafka-out", "From a create to its message, p99", Unit::kSeconds}, publishing_lag, false},
    {{"batches", "Creates in batches of 500", Unit::kPerSecond, 8}, batches},
    {{"hot-creates", "Single creates, one hot seller", Unit::kPerSecond, 12}, hot_creates},
    {{"creates", "Single creates, no hot seller", Unit::kPerSecond}, spread_creates},
    {{"kafka-in", "Draining a topic, to batches", Unit::kTimes, {}, {}, 0.6},
     kafka_to_batches,
     false},
    {{"flood-batches", "Batches at 5 times capacity, to best", Unit::kTimes, {}, {}, 0.8},
     flood_of_batches,
     false},
    {{"flood-creates", "Creates from 5,120 clients, to best", Unit::kTimes, {}, {}, 0.8},
     flood_of_creates,
     false},
    in_office({"office-batches", "Batches of 500, beside the back office", Unit::kPerSecond},
              office_batches),
    in_office({"office-creates", "Hot single creates, beside the back office", Unit::kPerSecond},
              office_creates),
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
    {.goal = {"mysql-cached-reads", "The same reads, with the cache", Unit::kPerSecond},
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

}  // namespace orderbase::bench
