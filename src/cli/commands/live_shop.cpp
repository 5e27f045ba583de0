#include "cli/commands/live_shop.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <thread>

#include "client/messages.h"
#include "generator/random.h"
#include "json/writer.h"

namespace orderbase::cli {
namespace {

constexpr Timestamp kTick = 1000;
constexpr Timestamp kTimeToPay = 8 * kTick;
constexpr Timestamp kCountedPast = 3600 * kTick;
constexpr auto kPages = std::to_array<generator::Weighted<std::string_view>>(
    {{"/", 34}, {"/search", 24}, {"/product", 22}, {"/sale", 10}, {"/cart", 7}, {"/checkout", 3}});

class LiveShop {
 public:
  explicit LiveShop(client::Client& server) : server_(server) {}

  Result<> tick(const generator::Generator& generator, std::uint64_t first, std::uint64_t end) {
    const Timestamp now = system_time();
    std::vector<CreateOrder> placed;
    Batch batch;
    for (std::uint64_t index = first; index < end; ++index) {
      CreateOrder& order = placed.emplace_back(generator.order(index));
      order.created_at = order.updated_at = now;
      order.on_conflict = OnConflict::kUpdate;
      unpaid_.push_back(order);
      order.status = "pending";
      batch.commands.emplace_back(order);
    }
    for (; !unpaid_.empty() && *unpaid_.front().created_at + kTimeToPay <= now;
         unpaid_.pop_front()) {
      CreateOrder& order = unpaid_.front();
      order.updated_at = now;
      if (order.status != "cancelled" && order.status != "pending") order.status = "paid";
      batch.commands.emplace_back(std::move(order));
    }
    for (const Result<Outcome>& outcome : TRY(server_.write_and_wait(std::move(batch))))
      TRY(Result<Outcome>(outcome));
    TRY(count(placed, now));
    return rank(placed);
  }

  // Page views are made up for a range of time, so that the first call can fill the past hour's
  // chart.
  Result<> count_views(Timestamp from, Timestamp to, std::uint64_t rate) {
    return post("/v1/counters", "increments", [&](json::Writer& out) {
      for (Timestamp at = from; at < to; at += kTick) {
        generator::Random random(0, at);
        out.begin_object().key("name").string("page views").key("at").time(at);
        out.key("member").string(random.weighted(kPages));
        out.key("by").number(1 + random.below(40 * rate)).end_object();
      }
    });
  }

 private:
  Result<> count(const std::vector<CreateOrder>& orders, Timestamp now) {
    return post("/v1/counters", "increments", [&](json::Writer& out) {
      for (const CreateOrder& order : orders) {
        out.begin_object().key("name").string("checkouts").key("at").time(now);
        out.key("member").string(order.seller).end_object();
      }
    });
  }

  Result<> rank(const std::vector<CreateOrder>& orders) {
    return post("/v1/boards/products/members", "members", [&](json::Writer& out) {
      for (const CreateOrder& order : orders) {
        const Item item = *order.items->begin();
        out.begin_object().key("member").string(*item.sku);
        out.key("set").begin_object().key("name").string(*item.name).end_object();
        out.key("add").begin_object().key("orders").number(1);
        out.key("sold").raw(item.quantity->to_string()).end_object().end_object();
      }
    });
  }

  template <typename WriteElements>
  Result<> post(std::string_view target, std::string_view list, const WriteElements& write) {
    std::string body;
    json::Writer out(body);
    write(out.begin_object().escaped_key(list).begin_array());
    out.end_array().end_object();
    const auto reply = client::body_or_error(
        TRY(server_.forward("POST", target, body, server_.auth_headers(), {})));
    // A sharded store may have no counters.
    if (reply || reply.error().code == ErrorCode::kUnsupported) return {};
    return reply.error();
  }

  client::Client& server_;
  std::deque<CreateOrder> unpaid_;
};

}  // namespace

Result<> simulate_live_shop(client::Client& server, const generator::Generator& generator,
                            std::uint64_t count, std::uint64_t rate) {
  LiveShop shop(server);
  Timestamp counted_to = system_time() - kCountedPast;
  auto next_tick = std::chrono::steady_clock::now();
  for (std::uint64_t made = 0; made < count; next_tick += std::chrono::milliseconds(kTick)) {
    std::this_thread::sleep_until(next_tick);
    const std::uint64_t some = rate - rate / 2 + generator::Random(0, made).below(rate / 2 * 2 + 1);
    const std::uint64_t end = std::min(count, made + some);
    TRY(shop.tick(generator, std::exchange(made, end), end));
    const Timestamp now = system_time();
    TRY(shop.count_views(std::max(std::exchange(counted_to, now), now - kCountedPast), now, rate));
  }
  return {};
}

}  // namespace orderbase::cli
