#include "write_workloads.h"

#include <fmt/core.h>

#include "kafka_workloads.h"
#include "series.h"

namespace orderbase::bench {
namespace {

constexpr auto kBatchLadder = std::to_array<std::size_t>({1, 2, 4, 8, 16});
constexpr auto kFourConnections = std::to_array<std::size_t>({4});
constexpr std::uint64_t kAccountSamples = 3;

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

Series batches_of(const Orders& orders) {
  return [orders](std::uint64_t position) { return orders.batch(position * kBatchSize); };
}

Result<> check_accounts(const Subject& subject, const Orders& written) {
  for (std::uint64_t index = 0; index < kAccountSamples; ++index) {
    TRY(subject.referee.check_accounts_of(written.at(index)));
  }
  return {};
}

Result<Measurement> batch_rate(const Subject& subject, WriteSeries series) {
  const Orders orders(series, Orders::kUsualShare);
  Measurement measured = TRY(best_rate(subject, batches_of(orders), kBatchLadder, 2));
  TRY(check_accounts(subject, orders));
  measured.value *= kBatchSize;
  return measured;
}

Result<Measurement> single_creates(const Subject& subject, const Orders& orders) {
  const auto series = [&](std::uint64_t position) { return Create{orders.at(position)}; };
  const Measurement measured = TRY(best_rate(subject, series, kLadder, kUsualSamples));
  TRY(check_accounts(subject, orders));
  return measured;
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

}  // namespace

Result<Measurement> batches(const Subject& subject) {
  return batch_rate(subject, kBatches);
}

Result<Measurement> hot_creates(const Subject& subject) {
  return single_creates(subject, Orders(kHotCreates, 1));
}

Result<Measurement> spread_creates(const Subject& subject) {
  return single_creates(subject, Orders(kSpreadCreates, 0));
}

Result<Measurement> office_batches(const Subject& subject) {
  return batch_rate(subject, kOfficeBatches);
}

Result<Measurement> office_creates(const Subject& subject) {
  return single_creates(subject, Orders(kOfficeCreates, 1));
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
  const double by_http = TRY(batch_rate(subject, kBesideKafka)).value;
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

}  // namespace orderbase::bench
