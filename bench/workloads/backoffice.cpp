#include <algorithm>
#include <array>
#include <future>
#include <thread>

#include <fmt/core.h>

#include "client/client.h"
#include "client/messages.h"
#include "data/orders.h"
#include "generator/random.h"
#include "workloads/measures.h"
#include "workloads/workloads.h"

namespace orderbase::bench {
namespace {

constexpr std::uint64_t kPacedSeries = 8;  // no other workload uses this series

// Each reads every order, and has more groups than fit in memory.
constexpr std::array kHeavyReports{
    "/v1/reports?group_by=seller,status&sort=amount&limit=10",
    "/v1/reports?group_by=week,sku&min_amount=0&sort=count&limit=10"};

Result<> loop_report(const client::Client& server, const char* target,
                     const std::stop_token& stop) {
  while (true) {
    Result<http::Reply> reply = server.forward("GET", target, {}, "", stop);
    if (stop.stop_requested()) return {};
    TRY(client::body_or_error(TRY(std::move(reply))));
  }
}

// Reads one order at a time, which leaves a processor free for the reports.
Result<std::vector<Seconds>> read_by_id(const WorkloadContext& context, std::uint64_t seed) {
  constexpr double kMaxPerSecond = 60'000;
  const std::span<const OrderId> ids = context.checker.stored_ids();
  std::deque<Request> requests;
  while (static_cast<double>(requests.size()) < kMaxPerSecond * context.duration.count()) {
    const std::uint64_t index = generator::Random(seed, requests.size()).below(ids.size());
    requests.push_back(context.backend.prepare(Get{ids[index], index}));
  }
  const std::array connection{TRY(context.backend.connect())};
  return TRY(drive(connection, requests, {.duration = context.duration})).latencies;
}

// Measures the longest time until `route` finds a new order by its seller.
Result<Measurement> lag_of(const WorkloadContext& context, const std::string& route,
                           std::size_t at_once) {
  const auto server = TRY(client::Client::connect(context.backend.url()));
  const auto await_found = [&](const std::string& name) -> Result<> {
    while (TRY(server->get({"v1", route}, {{"seller", name}})).find(name) == std::string::npos)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return {};
  };
  return measure_lag(context, {kPacedSeries, at_once, Since::kAcknowledged, await_found});
}

}  // namespace

Result<Measurement> catch_up_rate(const WorkloadContext& context) {
  return Measurement{static_cast<double>(context.checker.stored_ids().size()) /
                     context.backend.first_catch_up().count()};
}

Result<Measurement> copy_disk(const WorkloadContext& context) {
  return Measurement{static_cast<double>(TRY(context.backend.copy_bytes())) /
                     static_cast<double>(context.checker.stored_ids().size())};
}

Result<Measurement> reads_beside_reports(const WorkloadContext& context) {
  TRY(read_by_id(context, 1));  // fills the caches
  std::vector<Seconds> quiet = TRY(read_by_id(context, 2));
  const auto server = TRY(client::Client::connect(context.backend.url()));
  const std::stop_source stop;
  std::vector<std::future<Result<>>> reports;
  reports.reserve(kHeavyReports.size());
  for (const char* target : kHeavyReports) {
    reports.push_back(
        std::async(std::launch::async, loop_report, std::cref(*server), target, stop.get_token()));
  }
  Result<std::vector<Seconds>> read = read_by_id(context, 3);
  stop.request_stop();
  for (std::future<Result<>>& report : reports) TRY(report.get());
  std::vector<Seconds> busy = TRY(std::move(read));
  const Timing timing{percentile(busy, 50), percentile(busy, 99), 1};
  return Measurement{timing.p99 / percentile(quiet, 99), timing};
}

Result<Measurement> copy_lag(const WorkloadContext& context) {
  return lag_of(context, "search", 20);
}

Result<Measurement> relay_lag(const WorkloadContext& context) {
  Measurement measured = TRY(lag_of(context, "orders", 200));
  measured.value = measured.timing->p99.count();
  return measured;
}

}  // namespace orderbase::bench
