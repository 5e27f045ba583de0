#include <fmt/core.h>

#include "backends/http_connection.h"
#include "generator/random.h"
#include "workloads/measures.h"
#include "workloads/workloads.h"

namespace orderbase::bench {
namespace {

constexpr auto kOneConnection = std::to_array<std::size_t>({1});
constexpr auto kWarmingConnections = std::to_array<std::size_t>({32});
constexpr std::size_t kReadSamples = 400;
constexpr std::uint64_t kReadSeed = 7;

// The median time of one query, asked again and again with nothing else going on.
Result<Measurement> median_time(const WorkloadContext& context, const Query& query) {
  const WorkloadContext brief{context.backend, context.checker, context.duration / 3};
  Measurement measured = TRY(best_rate(
      brief, [&](std::uint64_t) { return query; }, kOneConnection, kDefaultSamples));
  if (measured.timing) measured.value = measured.timing->p50.count();
  return measured;
}

List large_seller(std::optional<Filter> filter = {}) {
  return {Role::kSeller, Orders::large_seller(), std::move(filter)};
}

// The report's period starts at the first stored order.
Result<Measurement> report_time(const WorkloadContext& context, ReportKind kind, Timestamp days) {
  const Timestamp from = generator::Options().start;
  return median_time(context, Report{kind, from, from + days * 86'400'000});
}

}  // namespace

// A page belongs to a random order's buyer or seller, so busy parties are read more often.
Query mixed_read(std::span<const OrderId> ids, std::uint64_t position) {
  const std::uint64_t index = generator::Random(kReadSeed, position).below(ids.size());
  if (position % 10 != 0) return Get{ids[index], index};
  const CreateOrder order = Orders::stored().at(index);
  return Page{position % 100 == 0 ? List{Role::kSeller, order.seller}
                                  : List{Role::kBuyer, order.buyer}};
}

Result<Measurement> reads(const WorkloadContext& context) {
  const std::span<const OrderId> ids = context.checker.stored_ids();
  // A whole round fills the caches first, with other requests than the measured ones.
  constexpr std::uint64_t kFarAhead = 1'000'000'000;
  TRY(best_rate(
      context, [ids](std::uint64_t position) { return mixed_read(ids, kFarAhead + position); },
      kWarmingConnections, kDefaultSamples));
  return best_rate(
      context, [ids](std::uint64_t position) { return mixed_read(ids, position); },
      kConnectionCounts, kReadSamples);
}

Result<Measurement> reads_to_constant(const WorkloadContext& context) {
  const double mixed = TRY(reads(context)).value;
  Traffic probes({[&context] { return context.backend.connect(); },
                  [](std::uint64_t /*position*/) { return http_get("anything", "/healthz"); }});
  const double constant =
      TRY(probes.best_rate(kConnectionCounts, context.duration, kDefaultSamples)).value;
  return Measurement{.value = mixed / constant,
                     .note = fmt::format("{:.0f}/s, against {:.0f}/s", mixed, constant)};
}

Result<Measurement> filtered_total(const WorkloadContext& context) {
  const Filter filter = context.checker.model().commonest_filter(Orders::large_seller());
  return median_time(context, Total{large_seller(filter)});
}

// Half way down the list: page 25,000 when 5 million orders are stored.
Result<Measurement> deep_page(const WorkloadContext& context) {
  const auto orders =
      static_cast<double>(context.checker.stored_ids().size()) * Orders::kDefaultShare;
  return median_time(context,
                     Page{large_seller(), static_cast<std::uint64_t>(orders) / 2 / kPageSize});
}

Result<Measurement> no_match(const WorkloadContext& context) {
  Filter filter = context.checker.model().commonest_filter(Orders::large_seller());
  filter.symbol = "XTS";  // the currency code reserved for tests
  return median_time(context, Page{large_seller(filter)});
}

Result<Measurement> top_sellers(const WorkloadContext& context) {
  return report_time(context, ReportKind::kTopSellers, 31);
}

Result<Measurement> revenue_by_day(const WorkloadContext& context) {
  return report_time(context, ReportKind::kByDay, 365);
}

}  // namespace orderbase::bench
