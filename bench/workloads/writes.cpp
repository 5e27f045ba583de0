#include <fmt/core.h>

#include "workloads/measures.h"
#include "workloads/workloads.h"

namespace orderbase::bench {
namespace {

constexpr auto kFourConnections = std::to_array<std::size_t>({4});
constexpr std::uint64_t kAccountSamples = 3;

// The series of orders that each workload writes. Workloads in other files use the numbers between.
enum WriteSeries : std::uint8_t {
  kBatches = 1,
  kHotCreates,
  kSpreadCreates,
  kBeforeACrash,
  kBackofficeBatches = 9,
  kBackofficeCreates,
  kOverloadBatches,
  kOverloadCreates,
  kBesideKafka,
};

Result<Measurement> batch_rate(const WorkloadContext& context, WriteSeries series) {
  const Orders orders(series, Orders::kDefaultShare);
  Measurement measured = TRY(best_rate(context, batches_of(orders), kBatchConnectionCounts, 2));
  TRY(check_accounts(context, orders));
  measured.value *= kBatchSize;
  return measured;
}

Result<Measurement> single_creates(const WorkloadContext& context, const Orders& orders) {
  const auto series = [&](std::uint64_t position) { return Create{orders.at(position)}; };
  const Measurement measured = TRY(best_rate(context, series, kConnectionCounts, kDefaultSamples));
  TRY(check_accounts(context, orders));
  return measured;
}

Result<Measurement> overload(const WorkloadContext& context, const Orders& orders,
                             const QuerySequence& series,
                             std::span<const std::size_t> connection_counts, std::size_t clients) {
  constexpr double kTimesCapacity = 5;
  Measurement measured =
      TRY(traffic_of(context, series)
              .share_under_overload(connection_counts, context.duration, kTimesCapacity, clients));
  TRY(check_accounts(context, orders));
  return measured;
}

}  // namespace

QuerySequence batches_of(const Orders& orders) {
  return [orders](std::uint64_t position) { return orders.batch(position * kBatchSize); };
}

Result<> check_accounts(const WorkloadContext& context, const Orders& written) {
  for (std::uint64_t index = 0; index < kAccountSamples; ++index) {
    TRY(context.checker.check_accounts_of(written.at(index)));
  }
  return {};
}

Result<Measurement> batches(const WorkloadContext& context) {
  return batch_rate(context, kBatches);
}

Result<Measurement> hot_creates(const WorkloadContext& context) {
  return single_creates(context, Orders(kHotCreates, 1));
}

Result<Measurement> spread_creates(const WorkloadContext& context) {
  return single_creates(context, Orders(kSpreadCreates, 0));
}

Result<Measurement> backoffice_batches(const WorkloadContext& context) {
  return batch_rate(context, kBackofficeBatches);
}

Result<Measurement> backoffice_creates(const WorkloadContext& context) {
  return single_creates(context, Orders(kBackofficeCreates, 1));
}

Result<Measurement> overload_batches(const WorkloadContext& context) {
  const Orders orders(kOverloadBatches, Orders::kDefaultShare);
  return overload(context, orders, batches_of(orders), kBatchConnectionCounts, 1'000);
}

Result<Measurement> overload_creates(const WorkloadContext& context) {
  const Orders orders(kOverloadCreates, 1);
  const auto series = [&](std::uint64_t position) { return Create{orders.at(position)}; };
  return overload(context, orders, series, kConnectionCounts, 10 * kConnectionCounts.back());
}

Result<Measurement> kafka_to_batches(const WorkloadContext& context) {
  const double by_http = TRY(batch_rate(context, kBesideKafka)).value;
  const double by_kafka = TRY(drain_backlog(context)).value;
  return Measurement{.value = by_kafka / by_http,
                     .note = fmt::format("{:.0f}/s, against {:.0f}/s", by_kafka, by_http)};
}

Result<Measurement> restart(const WorkloadContext& context) {
  Traffic traffic = traffic_of(context, batches_of(Orders(kBeforeACrash, Orders::kDefaultShare)));
  TRY(traffic.tune(kFourConnections, context.duration));
  const auto kill_and_restart = [&]() -> Result<> {
    TRY(context.backend.kill_and_restart());
    return context.checker.check_first_order();
  };
  return Measurement{TRY(traffic.crash_after(context.duration / 3, kill_and_restart)).count()};
}

}  // namespace orderbase::bench
