#include "store/model/workload.h"

#include <algorithm>

#include "store/harness/driver.h"

namespace orderbase {

Batch Workload::next_batch(const Orders& orders, Timestamp now) {
  now_ = now;
  Batch batch{.atomic = prng_.percent(25), .return_orders = prng_.percent(70)};
  const int size = prng_.between(1, batch.atomic ? 5 : 24);
  // Shards assign ids concurrently, so for one seed only the order of each buyer's ids repeats.
  std::vector<const Order*> by_buyer;
  by_buyer.reserve(orders.size());
  for (const auto& [id, order] : orders) by_buyer.push_back(&order);
  std::ranges::stable_sort(by_buyer, {}, &Order::buyer);
  for (int i = 0; i < size; ++i) batch.commands.push_back(next_command(by_buyer));
  return batch;
}

Command Workload::next_command(const std::vector<const Order*>& orders) {
  const int roll = prng_.between(1, 100);
  if (roll <= 38 || orders.empty() || sent_.empty()) return sent_.emplace_back(new_order());
  if (roll <= 46) return repeat();
  // The first and the last order take many updates, often several in one batch.
  const Order& order = prng_.percent(80)   ? *prng_.among(orders)
                       : prng_.percent(20) ? *orders.front()
                                           : *orders.back();
  if (roll <= 62 && order.ref) return mirror_of(order);
  if (roll <= 84) return patch_of(order);
  if (roll <= 87) return EraseOrder{order.id ^ (prng_.percent(3) ? 1 : 0)};
  return refund_of(order);
}

CreateOrder Workload::new_order() {
  CreateOrder order{
      .ref = sometimes(75, "r" + std::to_string(prng_.between(0, prng_.percent(30) ? 3 : 5000))),
      .buyer = party(),
      .seller = prng_.percent(50) ? "shop" : party(),
      .type = sometimes(40, prng_.one_of({"order", "trade", "transfer"})),
      .symbol = prng_.percent(90) ? prng_.one_of({"GBP", "GBP", "USD", "元"})
                                  : "S" + std::to_string(prng_.between(0, 30)),
      .amount = amount(),
      .status = sometimes(75, prng_.percent(40) ? "paid" : status()),
      .refunded = sometimes(8, Decimal(prng_.between(0, 30), 1)),
      .items = sometimes(30, items()),
      .detail = sometimes(30, detail()),
      .created_at = sometimes(60, past_time()),
      .require_funds = prng_.percent(12)};
  order.updated_at = sometimes(20, order.created_at.value_or(now_) + prng_.between(-2, 20));
  if (order.ref && order.updated_at && prng_.percent(50)) order.on_conflict = OnConflict::kUpdate;
  return order;
}

CreateOrder Workload::repeat() {
  CreateOrder order = prng_.among(sent_);
  if (prng_.percent(20)) order.amount = order.amount.normalized();
  if (prng_.percent(20)) order.created_at.reset();
  if (prng_.percent(8)) order.amount = amount();
  if (prng_.percent(8)) order.status = status();
  if (prng_.percent(8)) order.items = items();
  if (prng_.percent(8)) order.detail = detail();
  return order;
}

CreateOrder Workload::mirror_of(const Order& order) {
  const Decimal refunded =
      prng_.percent(15) ? order.amount : order.refunded + Decimal(prng_.between(-1, 3));
  return {.ref = order.ref,
          .buyer = order.buyer,
          .seller = order.seller,
          .type = sometimes(30, prng_.percent(90) ? order.type : "gift"),
          .symbol = prng_.percent(97) ? order.symbol : "EUR",
          .amount = prng_.percent(85) ? order.amount : amount(),
          .status = sometimes(70, status()),
          .refunded = sometimes(refunded.sign() >= 0 ? 30 : 0, refunded),
          .items = sometimes(10, items()),
          .detail = sometimes(30, detail()),
          .created_at = sometimes(50, order.created_at + (prng_.percent(5) ? 1 : 0)),
          .updated_at = time_near_update_of(order),
          .on_conflict = OnConflict::kUpdate,
          .require_funds = prng_.percent(15)};
}

PatchOrder Workload::patch_of(const Order& order) {
  return {.id = order.id ^ (prng_.percent(3) ? 1 : 0),
          .status = sometimes(70, status()),
          .detail = sometimes(
              30, prng_.one_of({R"({"a":null})", R"({"a":"x"})", R"({"b":2,"c":true})", "null"})),
          .amount = sometimes(15, prng_.percent(30) ? order.amount.normalized() : amount()),
          .items = sometimes(8, items()),
          .updated_at = sometimes(40, time_near_update_of(order)),
          .if_version = sometimes<std::uint64_t>(15, order.version() + prng_.between(0, 2) / 2),
          .if_status = sometimes(10, prng_.percent(70) ? order.status() : "paid"),
          .require_funds = prng_.percent(15)};
}

RefundOrder Workload::refund_of(const Order& order) {
  if (!order.refunds.empty() && order.refunds.back().ref && prng_.percent(30)) {
    return {order.id, *order.refunds.back().ref, order.refunds.back().amount.normalized()};
  }
  return {.id = order.id ^ (prng_.percent(3) ? 1 : 0),
          .ref = "back" + std::to_string(prng_.between(0, 4)),
          .amount = prng_.percent(20) ? order.settled()
                                      : Decimal{prng_.between(0, 20), prng_.between(0, 4)},
          .at = sometimes(40, time_near_update_of(order)),
          .if_version = sometimes<std::uint64_t>(15, order.version() + prng_.between(0, 2) / 2),
          .require_funds = prng_.percent(15)};
}

std::string Workload::party() {
  if (prng_.percent(20)) return "p" + std::to_string(prng_.between(0, 40));
  return prng_.one_of({"ann", "ann", "shop", "1", "12", "23", "3", "张三"});
}

std::string Workload::status() {
  if (prng_.percent(1)) return "lost";
  return prng_.one_of(
      {"pending", "paid", "shipped", "delivered", "completed", "cancelled", "refunded"});
}

Decimal Workload::amount() {
  if (prng_.percent(3)) {
    return decimal(prng_.one_of({"99999999999999999999999999999999999999.999999999999999999",
                                 "9223372036854775807", "-9223372036854775808", "0", "0.000",
                                 "0.000000000000000001"}));
  }
  const int scale = prng_.percent(95) ? prng_.between(0, 2) : prng_.between(3, 8);
  return Decimal(prng_.between(-300, 3000), scale);
}

Items Workload::items() {
  Items lines;
  for (int count = prng_.between(0, 2); count > 0; --count) {
    const std::string sku = prng_.one_of({"mug", "茶"});
    lines.push_back({.sku = sku,
                     .name = sometimes<std::string_view>(10, "A name"),
                     .quantity = sometimes(10, Decimal(2)),
                     .price = decimal(prng_.one_of({"2.5", "2.50", "4"}))});
  }
  return lines;
}

std::string Workload::detail() {
  if (prng_.percent(5)) return padding(prng_.between(100, 6000));
  return prng_.one_of({"", R"({"a":"x"})", R"({"a":"x","b":2})", R"({"b":2,"a":"x"})"});
}

Timestamp Workload::past_time() {
  if (prng_.percent(2)) return prng_.percent(50) ? 0 : kLatestTime - 1'000'000;
  return now_ - prng_.between(0, prng_.percent(50) ? 20 : 2000);
}

Timestamp Workload::time_near_update_of(const Order& order) {
  const int step = prng_.percent(40) ? prng_.between(-1, 1) : prng_.between(1, 300);
  return std::max<Timestamp>(0, order.updated_at() + step);
}

}  // namespace orderbase
