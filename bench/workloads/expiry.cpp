// One seller's held orders expire, while paid orders take units from the same stocks.

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>

#include <fmt/format.h>

#include "backends/http_connection.h"
#include "client/client.h"
#include "data/checkouts.h"
#include "json/document.h"
#include "json/fields.h"
#include "measure/report.h"
#include "workloads/money.h"

namespace orderbase::bench {
namespace {

constexpr const char* kSaleSeller = "flash-sale";
constexpr double kSalesPerSecond = 2'000;
constexpr std::size_t kSaleConnections = 64;

// Which orders a run has. The three kinds use separate indexes of checkout_order().
struct Sale {
  std::uint64_t expiring;
  Timestamp window;     // from the first expiry to the last
  Timestamp start = 0;  // the first expiry

  // Orders that are not due for a day, so the sweep must leave them alone.
  std::uint64_t lasting() const { return expiring / 20; }

  Timestamp due_at(std::uint64_t index) const {
    return start + window * static_cast<Timestamp>(index) / static_cast<Timestamp>(expiring);
  }

  CreateOrder expiring_order(std::uint64_t index) const { return held_until(index, due_at(index)); }

  CreateOrder lasting_order(std::uint64_t index) const {
    constexpr Timestamp kDay = 86'400'000;
    return held_until(expiring + index, system_time() + kDay);
  }

  CreateOrder paid_order(std::uint64_t index) const {
    CreateOrder order = checkout_order(expiring + lasting() + index);
    order.hold.reset();
    order.status = "paid";
    return order;
  }

  static CreateOrder held_until(std::uint64_t index, Timestamp expires_at) {
    CreateOrder order = checkout_order(index);
    order.seller = kSaleSeller;
    order.expires_at = expires_at;
    return order;
  }
};

Seconds seconds_since(Timestamp time) {
  return std::chrono::milliseconds(system_time() - time);
}

// Sets the sale's start, and returns the ids of the expiring orders. They must all be stored by
// then, so the time that the lasting orders take is scaled up, with a margin.
Result<std::vector<OrderId>> load_sale(MoneyBackend& backend, Sale& sale) {
  constexpr Timestamp kMargin = 2;
  const Timestamp began = system_time();
  TRY(backend.create(sale.lasting(),
                     [&](std::uint64_t index) { return sale.lasting_order(index); }));
  const Timestamp now = system_time();
  sale.start =
      now + kMargin * (now - began) * static_cast<Timestamp>(sale.expiring / sale.lasting());
  return backend.create(sale.expiring,
                        [&](std::uint64_t index) { return sale.expiring_order(index); });
}

// Returns the response time of each paid order.
Result<std::vector<Seconds>> sell_until(const std::stop_token& stop, MoneyBackend& backend,
                                        const Sale& sale) {
  // Few are prepared at a time, so that the pauses between rounds are too short to hide a stall.
  constexpr std::size_t kRoundSize = 200;
  Connections connections;
  while (connections.size() < kSaleConnections) connections.push_back(TRY(backend.connect()));
  std::vector<Seconds> times;
  do {
    std::deque<Request> requests;
    while (requests.size() < kRoundSize)
      requests.push_back(http_request(Create{sale.paid_order(times.size() + requests.size())}));
    const Round round = TRY(drive(connections, requests, {.arrivals_per_second = kSalesPerSecond}));
    if (!round.refusals.empty()) return failure("a write was refused as overloaded");
    times.insert(times.end(), round.latencies.begin(), round.latencies.end());
  } while (!stop.stop_requested());
  return times;
}

Result<bool> is_cancelled(client::Client& client, OrderId id) {
  const json::Document order =
      TRY(json::Document::parse(TRY(client.get({"v1", "orders", std::to_string(id)}))));
  return TRY(json::text_member(order.root(), "status")) == "cancelled";
}

Result<std::uint64_t> count_cancelled(client::Client& client) {
  const json::Document page = TRY(json::Document::parse(TRY(client.get(
      {"v1", "orders"},
      {{"seller", kSaleSeller}, {"status", "cancelled"}, {"limit", "1"}, {"total", "true"}}))));
  return json::count_member(page.root(), "total");
}

// Returns how long after `due` the condition was first seen to hold.
Result<Seconds> lag_until(Process& server, Timestamp due,
                          const std::function<Result<bool>()>& has_expired) {
  std::this_thread::sleep_for(-seconds_since(due));
  Result<bool> seen = false;
  TRY(server.wait_until([&] { return (seen = has_expired()).value_or(true); }));
  if (!seen) return seen.error();
  return seconds_since(due);
}

// Waits until all have expired. Returns the longest time from a sampled order's expires_at until a
// read showed it expired.
Result<Seconds> watch_sweep(const OrderbaseServer& server, const Sale& sale,
                            std::span<const OrderId> ids) {
  constexpr std::uint64_t kSampleStride = 500;
  const auto client = TRY(client::Client::connect(server.url()));
  Seconds longest{};
  for (std::uint64_t index = 0; index < ids.size(); index += kSampleStride) {
    const auto has_expired = [&] { return is_cancelled(*client, ids[index]); };
    const Seconds lag = TRY(lag_until(*server.process, sale.due_at(index), has_expired));
    longest = std::max(longest, lag);
  }
  const auto all_have = [&]() -> Result<bool> {
    return TRY(count_cancelled(*client)) >= ids.size();
  };
  const Seconds last = TRY(lag_until(*server.process, sale.due_at(ids.size() - 1), all_have));
  return std::max(longest, last);
}

Result<> check_sale(MoneyBackend& backend, AccountModel& model, const Sale& sale,
                    std::uint64_t paid) {
  for (std::uint64_t i = 0; i < sale.expiring; ++i) model.add_released(sale.expiring_order(i));
  for (std::uint64_t i = 0; i < sale.lasting(); ++i) model.add_held(sale.lasting_order(i));
  for (std::uint64_t i = 0; i < paid; ++i) model.add_paid(sale.paid_order(i));
  return model.check(TRY(backend.trial_balance()).rows);
}

Result<Measurement> measure_expiry(MoneyBackend& backend, Sale sale) {
  AccountModel model = TRY(stock_products(backend));
  const std::vector<OrderId> ids = TRY(load_sale(backend, sale));
  const Seconds late = seconds_since(sale.start);
  TRY(backend.server()->process->wait_until([&] { return system_time() >= sale.start; }));

  const std::stop_source stop;
  auto selling = std::async(std::launch::async, sell_until, stop.get_token(), std::ref(backend),
                            std::cref(sale));
  const Result<Seconds> lag = watch_sweep(*backend.server(), sale, ids);
  stop.request_stop();
  std::vector<Seconds> times = TRY(selling.get());
  if (!lag) return lag.error();
  TRY(check_sale(backend, model, sale, times.size()));

  const auto text_of = [](Seconds time) { return format_value(time.count(), Unit::kSeconds); };
  std::string note =
      fmt::format("{} orders came due within {}, beside {} writes; the sweep lagged by at most {}",
                  fmt::group_digits(sale.expiring), text_of(std::chrono::milliseconds(sale.window)),
                  fmt::group_digits(times.size()), text_of(*lag));
  if (late > Seconds(0))
    note += fmt::format("; the writes started {} late, because loading was slow", text_of(late));
  return Measurement{std::ranges::max(times).count(),
                     Timing{percentile(times, 50), percentile(times, 99), kSaleConnections},
                     std::move(note)};
}

}  // namespace

Result<Measurement> steady_expiry(const MoneyContext& context) {
  constexpr Timestamp kMinute = 60'000;
  constexpr Timestamp kPerMinute = 1'000'000;
  const Timestamp window = static_cast<Timestamp>(context.size) * kMinute / kPerMinute;
  return measure_expiry(context.backend, {context.size, window});
}

Result<Measurement> sudden_expiry(const MoneyContext& context) {
  return measure_expiry(context.backend, {context.size, 0});
}

}  // namespace orderbase::bench
