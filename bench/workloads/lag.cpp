#include <algorithm>
#include <future>
#include <thread>

#include <fmt/core.h>

#include "client/client.h"
#include "data/orders.h"
#include "workloads/workloads.h"

namespace orderbase::bench {
namespace {

using std::chrono::steady_clock;

Result<std::vector<Seconds>> probe_lag(client::Client& server, const LagPlan& plan,
                                       const std::stop_token& stop) {
  std::vector<Seconds> lags;
  do {
    const std::string ref = fmt::format("probe-{}-{}.", plan.series, lags.size());
    Batch batch;
    batch.commands.emplace_back(
        CreateOrder{.ref = ref, .buyer = "probe", .seller = ref, .symbol = "XTS"});
    steady_clock::time_point since = steady_clock::now();
    TRY(TRY(server.write_and_wait(std::move(batch))).front());
    if (plan.since == Since::kAcknowledged) since = steady_clock::now();
    TRY(plan.await_seen(ref));
    lags.emplace_back(steady_clock::now() - since);
  } while (!stop.stop_requested());
  return lags;
}

// Creates 2,000 orders a second, in bursts. Returns the rate that it reached.
Result<double> create_at_a_pace(const WorkloadContext& context, const LagPlan& plan,
                                Seconds duration) {
  const std::size_t at_once = plan.at_once;
  const Orders orders(plan.series, Orders::kDefaultShare);
  Connections connections;
  while (connections.size() < at_once) connections.push_back(TRY(context.backend.connect()));
  const steady_clock::time_point started = steady_clock::now();
  std::uint64_t created = 0;
  const std::chrono::microseconds interval(500 * at_once);
  for (auto next = started; next < started + duration; next += interval) {
    std::deque<Request> requests;
    while (requests.size() < at_once) {
      const Query create = Create{orders.at(created++)};
      requests.push_back(context.backend.prepare(create));
      context.checker.record_sent(create);
    }
    std::this_thread::sleep_until(next);
    TRY(drive(connections, requests, {}));
  }
  return static_cast<double>(created) / Seconds(steady_clock::now() - started).count();
}

}  // namespace

Result<Measurement> measure_lag(const WorkloadContext& context, const LagPlan& plan) {
  constexpr double kMinRate = 1'950;
  const auto server = TRY(client::Client::connect(context.backend.url()));
  const std::stop_source stop;
  auto probing = std::async(std::launch::async, probe_lag, std::ref(*server), std::cref(plan),
                            stop.get_token());
  const Result<double> rate = create_at_a_pace(context, plan, 3 * context.duration);
  stop.request_stop();
  std::vector<Seconds> lags = TRY(probing.get());
  if (!rate) return rate.error();
  if (*rate < kMinRate) fmt::print(stderr, "The creates reached only {:.0f}/s\n", *rate);
  return Measurement{std::ranges::max(lags).count(),
                     Timing{percentile(lags, 50), percentile(lags, 99), plan.at_once}};
}

}  // namespace orderbase::bench
