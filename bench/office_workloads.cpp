#include "office_workloads.h"

#include <algorithm>
#include <array>
#include <future>
#include <thread>

#include <fmt/core.h>

#include "client/client.h"
#include "client/messages.h"
#include "generator/random.h"
#include "orders.h"

namespace orderbase::bench {
namespace {

using std::chrono::steady_clock;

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

// From an order's acknowledgement until a route finds it by its seller, again and again.
Result<std::vector<Seconds>> probe_lag(client::Client& server, const std::string& route,
                                       const std::stop_token& stop) {
  std::vector<Seconds> lags;
  do {
    const std::string ref = "probe-" + std::to_string(lags.size());
    Batch batch;
    batch.commands.emplace_back(
        CreateOrder{.ref = ref, .buyer = "probe", .seller = ref, .symbol = "XTS"});
    TRY(TRY(server.write_and_wait(std::move(batch))).front());
    const steady_clock::time_point acknowledged = steady_clock::now();
    while (TRY(server.get({"v1", route}, {{"seller", ref}})).find(ref) == std::string::npos)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    lags.emplace_back(steady_clock::now() - acknowledged);
  } while (!stop.stop_requested());
  return lags;
}

// 2,000 a second, in bursts. Returns the rate that it reached.
Result<double> create_at_a_pace(const Subject& subject, std::size_t at_once, Seconds duration) {
  const Orders orders(kPacedSeries, Orders::kUsualShare);
  Connections connections;
  while (connections.size() < at_once) connections.push_back(TRY(subject.contender.connect()));
  const steady_clock::time_point started = steady_clock::now();
  std::uint64_t created = 0;
  const std::chrono::microseconds interval(500 * at_once);
  for (auto next = started; next < started + duration; next += interval) {
    std::deque<Request> requests;
    while (requests.size() < at_once) {
      const Query create = Create{orders.at(created++)};
      requests.push_back(subject.contender.prepare(create));
      subject.referee.note_sent(create);
    }
    std::this_thread::sleep_until(next);
    TRY(drive(connections, requests, {}));
  }
  return static_cast<double>(created) / Seconds(steady_clock::now() - started).count();
}

// Its value is the longest.
Result<Measurement> lag_of(const Subject& subject, const std::string& route, std::size_t at_once) {
  constexpr double kLeastRate = 1'950;
  const auto server = TRY(client::Client::connect(subject.contender.url()));
  const std::stop_source stop;
  auto probing =
      std::async(std::launch::async, probe_lag, std::ref(*server), route, stop.get_token());
  const Result<double> rate = create_at_a_pace(subject, at_once, 3 * subject.duration);
  stop.request_stop();
  std::vector<Seconds> lags = TRY(probing.get());
  if (!rate) return rate.error();
  if (*rate < kLeastRate) fmt::print(stderr, "The creates reached only {:.0f}/s\n", *rate);
  return Measurement{std::ranges::max(lags).count(),
                     Timing{percentile(lags, 50), percentile(lags, 99), at_once}};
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
