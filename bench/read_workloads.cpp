#include "read_workloads.h"

#include <fmt/core.h>

#include "contenders/http_messages.h"
#include "generator/random.h"
#include "series.h"

namespace orderbase::bench {
namespace {

constexpr auto kOneConnection = std::to_array<std::size_t>({1});
constexpr auto kWarmingConnections = std::to_array<std::size_t>({32});
constexpr std::size_t kReadSamples = 400;
constexpr std::uint64_t kReadSeed = 7;

// The median time of one query, asked again and again with nothing else going on.
Result<Measurement> median_time(const Subject& subject, const Query& query) {
  const Subject brief{subject.contender, subject.referee, subject.duration / 3};
  Measurement measured = TRY(best_rate(
      brief, [&](std::uint64_t) { return query; }, kOneConnection, kUsualSamples));
  if (measured.timing) measured.value = measured.timing->p50.count();
  return measured;
}

List large_seller(std::optional<Filter> filter = {}) {
  return {Role::kSeller, Orders::large_seller(), std::move(filter)};
}

// From the first stored order on.
Result<Measurement> report_time(const Subject& subject, ReportKind kind, Timestamp days) {
  const Timestamp from = generator::Options().start;
  return median_time(subject, Report{kind, from, from + days * 86'400'000});
}

}  // namespace

// A page is that of a random order's buyer or seller, so the busy ones are asked about more.
Query mixed_read(std::span<const OrderId> ids, std::uint64_t position) {
  const std::uint64_t index = generator::Random(kReadSeed, position).below(ids.size());
  if (position % 10 != 0) return Get{ids[index], index};
  const CreateOrder order = Orders::stored().at(index);
  return Page{position % 100 == 0 ? List{Role::kSeller, order.seller}
                                  : List{Role::kBuyer, order.buyer}};
}

Result<Measurement> reads(const Subject& subject) {
  const std::span<const OrderId> ids = subject.referee.stored_ids();
  // A whole round fills the caches first, with other requests than the measured ones.
  constexpr std::uint64_t kFarAhead = 1'000'000'000;
  TRY(best_rate(
      subject, [ids](std::uint64_t position) { return mixed_read(ids, kFarAhead + position); },
      kWarmingConnections, kUsualSamples));
  return best_rate(
      subject, [ids](std::uint64_t position) { return mixed_read(ids, position); }, kLadder,
      kReadSamples);
}

Result<Measurement> reads_to_constant(const Subject& subject) {
  const double mixed = TRY(reads(subject)).value;
  Traffic probes({[&subject] { return subject.contender.connect(); },
                  [](std::uint64_t /*position*/) { return http_get("anything", "/healthz"); }});
  const double constant = TRY(probes.best_rate(kLadder, subject.duration, kUsualSamples)).value;
  return Measurement{.value = mixed / constant,
                     .note = fmt::format("{:.0f}/s, against {:.0f}/s", mixed, constant)};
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

Result<Measurement> top_sellers(const Subject& subject) {
  return report_time(subject, ReportKind::kTopSellers, 31);
}

Result<Measurement> revenue_by_day(const Subject& subject) {
  return report_time(subject, ReportKind::kByDay, 365);
}

}  // namespace orderbase::bench
