#include "workloads.h"

#include <array>
#include <utility>

#include <fmt/core.h>

#include "generator/random.h"
#include "import_workloads.h"
#include "kafka_workloads.h"
#include "office_workloads.h"
#include "orders.h"
#include "traffic.h"

namespace orderbase::bench {
namespace {

// The numbers of connections to try.
constexpr auto kLadder = std::to_array<std::size_t>({1, 2, 4, 8, 16, 32, 64, 128, 256, 512});
constexpr auto kBatchLadder = std::to_array<std::size_t>({1, 2, 4, 8, 16});
constexpr auto kOneConnection = std::to_array<std::size_t>({1});
constexpr auto kWarmingConnections = std::to_array<std::size_t>({32});
constexpr auto kFourConnections = std::to_array<std::size_t>({4});

constexpr std::size_t kReadSamples = 400;
constexpr std::size_t kOtherSamples = 10;
constexpr std::uint64_t kAccountSamples = 3;
constexpr std::uint64_t kReadSeed = 7;

// The series of orders that each workload writes. Other files have those in between.
enum WriteSeries : std::uint8_t {
  kBatches = 1,
  kHotCreates,
  kSpreadCreates,
  kBeforeACrash,
  kOfficeBatches = 9,
  kOfficeCreates,
  kFloodOfBatches,
  kFloodOfCreates,
  kBesideKafka,
};

// The query at a position, the same whenever it is asked for.
using Series = std::function<Query(std::uint64_t position)>;

Traffic traffic_of(const Subject& subject, const Series& series) {
  Contender& contender = subject.contender;
  Referee& referee = subject.referee;
  return Traffic({
      [&contender] { return contender.connect(); },
      [&contender, series](std::uint64_t position) { return contender.prepare(series(position)); },
      [&referee, series](std::uint64_t position) { referee.note_sent(series(position)); },
      [&referee, series](std::uint64_t position, const Answer& answer) {
        return referee.check(series(position), answer);
      },
      [&contender] { return contender.settle(); },
  });
}

Result<Measurement> best_rate(const Subject& subject, const Series& series,
                              std::span<const std::size_t> ladder, std::size_t samples) {
  return traffic_of(subject, series).best_rate(ladder, subject.duration, samples);
}

// The median time of one query, asked again and again with nothing else going on.
Result<Measurement> median_time(const Subject& subject, const Query& query) {
  const Subject brief{subject.contender, subject.referee, subject.duration / 3};
  Measurement measured = TRY(best_rate(
      brief, [&](std::uint64_t) { return query; }, kOneConnection, kOtherSamples));
  if (measured.timing) measured.value = measured.timing->p50.count();
  return measured;
}

Series batches_of(const Orders& orders) {
  return [orders](std::uint64_t position) { return orders.batch(position * kBatchSize); };
}

Result<> check_accounts(const Subject& subject, const Orders& written) {
  for (std::uint64_t index = 0; index < kAccountSamples; ++index) {
    TRY(subject.referee.check_accounts_of(written.at(index)));
  }
  return {};
}

Result<Measurement> load_rate(const Subject& subject) {
  return Measurement{static_cast<double>(subject.referee.stored_ids().size()) /
                     subject.load_time.count()};
}

Result<Measurement> disk(const Subject& subject) {
  return Measurement{static_cast<double>(TRY(subject.contender.disk_bytes())) /
                     static_cast<double>(subject.referee.stored_ids().size())};
}

Result<Measurement> reads(const Subject& subject) {
  const std::span<const OrderId> ids = subject.referee.stored_ids();
  // A whole round fills the caches first, with other requests than the measured ones.
  constexpr std::uint64_t kFarAhead = 1'000'000'000;
  TRY(best_rate(
      subject, [ids](std::uint64_t position) { return mixed_read(ids, kFarAhead + position); },
      kWarmingConnections, kOtherSamples));
  return best_rate(
      subject, [ids](std::uint64_t position) { return mixed_read(ids, position); }, kLadder,
      kReadSamples);
}

List large_seller(std::optional<Filter> filter = {}) {
  return {Role::kSeller, Orders::large_seller(), std::move(filter)};
}

Result<Measurement> filtered_total(const Subject& subject) {
  const Filter filter = subject.referee.model().commonest_filter(Orders::large_seller());
  return median_time(subject, Total{large_seller(filter)});
}

// Half way down the list: page 25,000 when 5 million orders are stored.
Result<Measurement> deep_page(const Subject& subject) {
  const auto orders =
      static_cast<double>(subject.referee.stored_ids().size()) * Orders::kUsualShare;
  return median_time(subject,
                     Page{large_seller(), static_cast<std::uint64_t>(orders) / 2 / kPageSize});
}

Result<Measurement> no_match(const Subject& subject) {
  Filter filter = subject.referee.model().commonest_filter(Orders::large_seller());
  filter.symbol = "XTS";  // the currency code reserved for tests
  return median_time(subject, Page{large_seller(filter)});
}

// From the first stored order on.
template <ReportKind kKind, int kDays>
Result<Measurement> report_time(const Subject& subject) {
  const Timestamp from = generator::Options().start;
  return median_time(subject, Report{kKind, from, from + kDays * Timestamp{86'400'000}});
}

template <WriteSeries kSeries>
Result<Measurement> batches(const Subject& subject) {
  const Orders orders(kSeries, Orders::kUsualShare);
  Measurement measured = TRY(best_rate(subject, batches_of(orders), kBatchLadder, 2));
  TRY(check_accounts(subject, orders));
  measured.value *= kBatchSize;
  return measured;
}

Result<Measurement> single_creates(const Subject& subject, const Orders& orders) {
  const auto series = [&](std::uint64_t position) { return Create{orders.at(position)}; };
  const Measurement measured = TRY(best_rate(subject, series, kLadder, kOtherSamples));
  TRY(check_accounts(subject, orders));
  return measured;
}

template <WriteSeries kSeries>
Result<Measurement> hot_creates(const Subject& subject) {
  return single_creates(subject, Orders(kSeries, 1));
}

Result<Measurement> spread_creates(const Subject& subject) {
  return single_creates(subject, Orders(kSpreadCreates, 0));
}

Result<Measurement> overload(const Subject& subject, const Orders& orders, const Series& series,
                             std::span<const std::size_t> ladder, std::size_t crowd) {
  constexpr double kTimesCapacity = 5;
  Measurement measured =
      TRY(traffic_of(subject, series)
              .share_under_overload(ladder, subject.duration, kTimesCapacity, crowd));
  TRY(check_accounts(subject, orders));
  return measured;
}

Result<Measurement> flood_of_batches(const Subject& subject) {
  const Orders orders(kFloodOfBatches, Orders::kUsualShare);
  return overload(subject, orders, batches_of(orders), kBatchLadder, 1'000);
}

Result<Measurement> flood_of_creates(const Subject& subject) {
  const Orders orders(kFloodOfCreates, 1);
  const auto series = [&](std::uint64_t position) { return Create{orders.at(position)}; };
  return overload(subject, orders, series, kLadder, 10 * kLadder.back());
}

Result<Measurement> kafka_to_batches(const Subject& subject) {
  const double by_http = TRY(batches<kBesideKafka>(subject)).value;
  const double by_kafka = TRY(drain_backlog(subject)).value;
  return Measurement{.value = by_kafka / by_http,
                     .note = fmt::format("{:.0f}/s, against {:.0f}/s", by_kafka, by_http)};
}

Result<Measurement> restart(const Subject& subject) {
  Traffic traffic = traffic_of(subject, batches_of(Orders(kBeforeACrash, Orders::kUsualShare)));
  TRY(traffic.tune(kFourConnections, subject.duration));
  const auto kill_and_restart = [&]() -> Result<> {
    TRY(subject.contender.kill_and_restart());
    return subject.referee.check_first_order();
  };
  return Measurement{TRY(traffic.crash_after(subject.duration / 3, kill_and_restart)).count()};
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
    {{"import", "Import, ready to query", Unit::kPerSecond, 2}, load_rate},
    {{"disk", "Disk an order", Unit::kBytes, 3}, disk},
    {{"reads", "Reads: 90% by id, 9% buyer, 1% seller", Unit::kPerSecond, 2}, reads},
    {{"total", "Large seller: filtered total", Unit::kSeconds, 100}, filtered_total},
    {{"deep-page", "Large seller: middle page", Unit::kSeconds, 100}, deep_page},
    {{"no-match", "Large seller: filter matches nothing", Unit::kSeconds, 100}, no_match},
    in_office({"catch-up", "Back office: catching up", Unit::kPerSecond}, catch_up_rate),
    in_office({"copy-disk", "Back office: disk an order", Unit::kBytes}, copy_disk),
    in_office({"top-sellers", "A month's top 10 sellers", Unit::kSeconds, 10},
              report_time<ReportKind::kTopSellers, 31>, /*for_peers=*/true),
    in_office({"by-day", "A year's revenue by day", Unit::kSeconds, 10},
              report_time<ReportKind::kByDay, 365>, /*for_peers=*/true),
    in_office({"text-search", "Search for words, p99", Unit::kSeconds, {}, 0.1}, text_search),
    in_office({"price-search", "Search for a price, p99", Unit::kSeconds, {}, 0.1}, price_search),
    in_office({"isolation", "p99 by id beside two reports, to quiet", Unit::kTimes, {}, 2},
              reads_beside_reports),
    in_office({"lag", "Longest lag at 2,000 creates a second", Unit::kSeconds, {}, 1}, copy_lag),
    {{"kafka-out", "From a create to its message, p99", Unit::kSeconds}, publishing_lag, false},
    {{"batches", "Creates in batches of 500", Unit::kPerSecond, 5}, batches<kBatches>},
    {{"hot-creates", "Single creates, one hot seller", Unit::kPerSecond, 8},
     hot_creates<kHotCreates>},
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
              batches<kOfficeBatches>),
    in_office({"office-creates", "Hot single creates, beside the back office", Unit::kPerSecond},
              hot_creates<kOfficeCreates>),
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
    {{"mysql-batches", "Creates in batches of 500", Unit::kPerSecond}, batches<kBatches>},
    {{"mysql-hot-creates", "Single creates, one hot seller", Unit::kPerSecond, 3},
     hot_creates<kHotCreates>},
    {{"mysql-memory", "Peak resident memory", Unit::kBytes, {}, 512 << 20}, memory, false},
});

constexpr auto kMongodbWorkloads = std::to_array<Workload>({
    {{"mongodb-import", "Import, ready to query", Unit::kPerSecond}, load_rate},
    {{"mongodb-reads", "Reads: 90% by id, 9% buyer, 1% seller", Unit::kPerSecond}, reads},
    {{"mongodb-batches", "Creates in batches of 500", Unit::kPerSecond}, batches<kBatches>},
    {{"mongodb-hot-creates", "Single creates, one hot seller", Unit::kPerSecond, 3},
     hot_creates<kHotCreates>},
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

// A page is that of a random order's buyer or seller, so the busy ones are asked about more.
Query mixed_read(std::span<const OrderId> ids, std::uint64_t position) {
  const std::uint64_t index = generator::Random(kReadSeed, position).below(ids.size());
  if (position % 10 != 0) return Get{ids[index], index};
  const CreateOrder order = Orders::stored().at(index);
  return Page{position % 100 == 0 ? List{Role::kSeller, order.seller}
                                  : List{Role::kBuyer, order.buyer}};
}

}  // namespace orderbase::bench
