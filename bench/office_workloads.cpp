#include "office_workloads.h"

#include <algorithm>
#include <array>
#include <future>
#include <thread>

#include <fmt/core.h>

#include "client/client.h"
#include "client/messages.h"
#include "generator/random.h"
#include "lag.h"
#include "orders.h"

namespace orderbase::bench {
namespace {

constexpr std::uint64_t kPacedSeries = 8;  // after those of the other workloads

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

// One at a time, which leaves a processor free for whatever else wants one.
Result<std::vector<Seconds>> read_by_id(const Subject& subject, std::uint64_t seed) {
  constexpr double kMostASecond = 60'000;
  const std::span<const OrderId> ids = subject.referee.stored_ids();
  std::deque<Request> requests;
  while (static_cast<double>(requests.size()) < kMostASecond * subject.duration.count()) {
    const std::uint64_t index = generator::Random(seed, requests.size()).below(ids.size());
    requests.push_back(subject.contender.prepare(Get{ids[index], index}));
  }
  const std::array connection{TRY(subject.contender.connect())};
  return TRY(drive(connection, requests, {.duration = subject.duration})).latencies;
}

// Its value is the longest time until that route finds an order by its seller.
Result<Measurement> lag_of(const Subject& subject, const std::string& route, std::size_t at_once) {
  const auto server = TRY(client::Client::connect(subject.contender.url()));
  const auto await_found = [&](const std::string& name) -> Result<> {
    while (TRY(server->get({"v1", route}, {{"seller", name}})).find(name) == std::string::npos)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return {};
  };
  return measure_lag(subject, {kPacedSeries, at_once, Since::kAcknowledged, await_found});
}

}  // namespace

Result<Measurement> catch_up_rate(const Subject& subject) {
  return Measurement{static_cast<double>(subject.referee.stored_ids().size()) /
                     subject.contender.first_catch_up().count()};
}

Result<Measurement> copy_disk(const Subject& subject) {
  return Measurement{static_cast<double>(TRY(subject.contender.copy_bytes())) /
                     static_cast<double>(subject.referee.stored_ids().size())};
}

Result<Measurement> reads_beside_reports(const Subject& subject) {
  TRY(read_by_id(subject, 1));  // fills the caches
  std::vector<Seconds> quiet = TRY(read_by_id(subject, 2));
  const auto server = TRY(client::Client::connect(subject.contender.url()));
  const std::stop_source stop;
  std::vector<std::future<Result<>>> reports;
  reports.reserve(kHeavyReports.size());
  for (const char* target : kHeavyReports) {
    reports.push_back(
        std::async(std::launch::async, loop_report, std::cref(*server), target, stop.get_token()));
  }
  Result<std::vector<Seconds>> read = read_by_id(subject, 3);
  stop.request_stop();
  for (std::future<Result<>>& report : reports) TRY(report.get());
  std::vector<Seconds> busy = TRY(std::move(read));
  const Timing timing{percentile(busy, 50), percentile(busy, 99), 1};
  return Measurement{timing.p99 / percentile(quiet, 99), timing};
}

Result<Measurement> copy_lag(const Subject& subject) {
  return lag_of(subject, "search", 20);
}

Result<Measurement> relay_lag(const Subject& subject) {
  Measurement measured = TRY(lag_of(subject, "orders", 200));
  measured.value = measured.timing->p99.count();
  return measured;
}

}  // namespace orderbase::bench
