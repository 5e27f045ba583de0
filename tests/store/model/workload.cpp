#include "store/model/workload.h"

#include <algorithm>

#include "store/harness/driver.h"
#include "store/model/versions.h"

namespace orderbase {
namespace {

bool has_some_legs(const Order& order) {
  return !order.legs.empty();
}

bool has_lines_to_refund(const Order& order) {
  return order.status() != "pending" && (!order.legs.empty() || !order.items.empty());
}

bool reserves_or_expires(const Order& order) {
  return !order.holds().empty() || order.due_at();
}

bool ends_in_expiry(const Order& order) {
  return order.history.back().expired;
}

bool was_ever_erased(const Order& order) {
  return order.erased_version > 0;
}

}  // namespace

Batch Workload::next_batch(const Orders& orders, Timestamp now) {
  now_ = now;
  if (!with_refs_.empty() && prng_.percent(4)) return prng_.among(with_refs_);
  Batch batch{.atomic = prng_.percent(25), .return_orders = prng_.percent(70)};
  const int size = prng_.between(1, batch.atomic ? 5 : 24);
  // Shards assign ids concurrently, so for one seed only the order of each buyer's ids repeats.
  std::vector<const Order*> by_buyer;
  by_buyer.reserve(orders.size());
  for (const auto& [id, order] : orders) by_buyer.push_back(&order);
  std::ranges::stable_sort(by_buyer, {}, &Order::buyer);
  for (int i = 0; i < size; ++i) batch.commands.push_back(next_command(by_buyer));
  if (!batch.atomic || prng_.percent(50)) return batch;
  return with_refs_.emplace_back(
      batch_with_ref("b" + std::to_string(prng_.between(0, 20)), std::move(batch.commands)));
}

PolicyChange Workload::next_policy_change(Timestamp now) {
  const int roll = prng_.between(1, 100);
  if (roll <= 55) return rule();
  if (roll <= 70) return DeleteRule{rule().name};
  const Timestamp before = now - prng_.between(-2, prng_.percent(50) ? 20 : 1500);
  return CloseBooks{sometimes(90, before), prng_.percent(60)};
}

Command Workload::next_command(const std::vector<const Order*>& orders) {
  const int roll = prng_.between(1, 100);
  if (roll <= 34 || orders.empty() || sent_.empty()) return sent_.emplace_back(new_order());
  if (roll <= 42) return repeat();
  if (roll <= 58) {
    const Order& order = pick(orders, has_some_legs);
    if (order.ref) return mirror_of(order);
  }
  if (roll <= 78) return patch_of(pick(orders, reserves_or_expires));
  if (roll <= 82) return erasure_of(pick(orders, was_ever_erased));
  if (roll == 83) return ExpireOrder{pick(orders, reserves_or_expires).id};
  if (roll <= 87) {
    const Order& order = pick(orders, ends_in_expiry);
    if (!was_ever_erased(order)) return restore_of(order);
  }
  return refund_of(pick(orders, has_lines_to_refund));
}

// Half of the time it looks for an order that suits the command, since those are few.
const Order& Workload::pick(const std::vector<const Order*>& orders, bool (*suits)(const Order&)) {
  for (int tries = prng_.percent(50) ? 60 : 0; tries > 0; --tries) {
    if (const Order& order = *prng_.among(orders); suits(order)) return order;
  }
  // The first and the last order take many updates, often several in one batch.
  if (prng_.percent(80)) return *prng_.among(orders);
  return prng_.percent(20) ? *orders.front() : *orders.back();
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
      .require_funds = prng_.percent(12),
      .overrides = prng_.percent(6),
      .legs = sometimes(35, legs(10)),
      .tags = sometimes(20, tags())};
  if (prng_.percent(30)) {
    if (prng_.percent(80)) order.status.reset();
    order.hold = sometimes(75, prng_.percent(90));
    order.expires_at = sometimes(65, expiry());
  }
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
  if (prng_.percent(5)) order.legs = legs(0);
  if (prng_.percent(5)) order.tags = tags();
  if (prng_.percent(4)) order.hold = prng_.percent(50);
  if (prng_.percent(4)) order.expires_at = expiry();
  if (order.legs && prng_.percent(40)) std::ranges::reverse(*order.legs);
  if (order.tags && prng_.percent(40)) std::ranges::reverse(*order.tags);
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
          .require_funds = prng_.percent(15),
          .overrides = prng_.percent(8),
          .hold = sometimes(10, prng_.percent(60)),
          .expires_at = sometimes(10, expiry()),
          .legs = sometimes(60, prng_.percent(92) ? legs_again(order, 50) : legs(20)),
          .tags = sometimes(10, tags())};
}

PatchOrder Workload::patch_of(const Order& order) {
  PatchOrder patch{
      .id = order.id ^ (prng_.percent(3) ? 1 : 0),
      .status = sometimes(60, status()),
      .detail = sometimes(
          30, prng_.one_of({R"({"a":null})", R"({"a":"x"})", R"({"b":2,"c":true})", "null"})),
      .amount = sometimes(15, prng_.percent(30) ? order.amount.normalized() : amount()),
      .items = sometimes(8, items()),
      .updated_at = sometimes(40, time_near_update_of(order)),
      .if_version = sometimes<std::uint64_t>(15, order.version() + prng_.between(0, 2) / 2),
      .if_status = sometimes(10, prng_.percent(70) ? order.status() : "paid"),
      .require_funds = prng_.percent(15),
      .overrides = prng_.percent(8),
      .hold = sometimes(12, prng_.percent(60)),
      .expires_at = sometimes(10, expiry()),
      .legs = sometimes(20, prng_.percent(40) ? legs_again(order, 3) : legs(3)),
      .tags = sometimes(15, tags())};
  patch.clears_expiry = !patch.expires_at && prng_.percent(12);
  return patch;
}

RefundOrder Workload::refund_of(const Order& order) {
  if (!order.refunds.empty() && order.refunds.back().ref && prng_.percent(50)) {
    const Refund& last = order.refunds.back();
    RefundOrder again{order.id, *last.ref, last.amount.normalized()};
    if (prng_.percent(85)) again.items = last.items;
    if (prng_.percent(85)) again.legs = {last.legs.rbegin(), last.legs.rend()};
    return again;
  }
  RefundOrder refund{
      .id = order.id ^ (prng_.percent(3) ? 1 : 0),
      .ref = "back" + std::to_string(prng_.between(0, 4)),
      .amount =
          prng_.percent(20) ? order.settled() : Decimal{prng_.between(0, 20), prng_.between(0, 4)},
      .at = sometimes(40, time_near_update_of(order)),
      .if_version = sometimes<std::uint64_t>(15, order.version() + prng_.between(0, 2) / 2),
      .require_funds = prng_.percent(15),
      .overrides = prng_.percent(8),
      .reason = prng_.one_of({"", "", "broken"}),
      .legs = refunded_legs(order)};
  if (!refund.legs.empty() && prng_.percent(50)) refund.amount = Decimal(0, prng_.between(0, 1));
  if (prng_.percent(order.items.empty() ? 3 : 60))
    refund.items = {{prng_.one_of({"mug", "茶"}), decimal(prng_.one_of({"0.5", "1", "1.0", "2"}))}};
  return refund;
}

EraseOrder Workload::erasure_of(const Order& order) {
  EraseOrder erase{order.id ^ (prng_.percent(3) ? 1 : 0)};
  if (prng_.percent(50)) erase.keep.emplace_back("a");
  if (prng_.percent(20)) erase.keep.emplace_back("b");
  return erase;
}

// What another store that has this order may export: an earlier state, or a later one.
RestoreOrder Workload::restore_of(const Order& order) {
  exported_.push_back(order);
  if (prng_.percent(25)) return {prng_.among(exported_)};
  Order later = order;
  if (ends_in_expiry(later)) later.history.pop_back();
  if (later.status() == "pending" && prng_.percent(25)) later.expires_at = expiry();
  do {
    const std::string next = status();
    const bool moves = next != "lost" && plain::is_one_move(later.status(), next);
    plain::add_version(later, moves ? next : std::string(later.status()),
                       later.updated_at() + prng_.between(0, 3));
  } while (prng_.percent(25));
  return {exported_.emplace_back(later)};
}

Rule Workload::rule() {
  Rule made{.name = "rule" + std::to_string(prng_.between(0, 5)),
            .symbol = sometimes(50, prng_.one_of({"GBP", "GBP", "USD", "MUG"}))};
  if (prng_.percent(40)) made.party = prng_.one_of({"ann", "12", "p1", "stock:mug"});
  if (!made.party || prng_.percent(5))
    made.prefix = prng_.one_of({"", "p", "p1", "1", "1", "stock:"});
  made.is_exempt = prng_.percent(15);
  if (!made.is_exempt) made.min_balance = sometimes(70, Decimal(prng_.between(-30, 3) * 1000, 1));
  made.decimals = sometimes<std::uint64_t>(45, prng_.percent(95) ? prng_.between(1, 3) : 19);
  return made;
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
    const std::string own = prng_.percent(15) ? R"({"a":"y","c":1})" : "";
    lines.push_back({.sku = sku,
                     .name = sometimes<std::string_view>(10, "A name"),
                     .quantity = sometimes(10, Decimal(2)),
                     .price = decimal(prng_.one_of({"2.5", "2.50", "4"})),
                     .detail = own});
  }
  return lines;
}

std::string Workload::detail() {
  if (prng_.percent(5)) return padding(prng_.between(100, 6000));
  return prng_.one_of({"", R"({"a":"x"})", R"({"a":"x","b":2})", R"({"b":2,"a":"x"})"});
}

std::vector<LegRequest> Workload::legs(int percent_refunded) {
  std::vector<LegRequest> all;
  for (const char* name : {"tax", "fee", "stock"}) {
    if (prng_.percent(45)) continue;
    const bool is_stock = name == std::string_view("stock");
    LegRequest leg{
        .name = name,
        .from = sometimes<std::string>(is_stock ? 100 : 40, is_stock ? "stock:mug" : party()),
        .to = prng_.percent(60) ? "platform" : party(),
        .symbol = sometimes<std::string>(is_stock ? 100 : 15, is_stock ? "MUG" : "USD"),
        .amount = Decimal{prng_.percent(1) ? 0 : prng_.between(1, 400),
                          prng_.percent(95) ? prng_.between(0, 2) : 4},
        .refundable = prng_.percent(70)};
    leg.refunded = sometimes(percent_refunded, Decimal(prng_.between(0, 30), 1));
    all.insert(all.end(), prng_.percent(1) ? 2 : 1, leg);
  }
  return all;
}

// The order's own legs, as a caller may restate them.
std::vector<LegRequest> Workload::legs_again(const Order& order, int percent_refunded) {
  std::vector<LegRequest> all;
  for (const Leg& leg : order.legs) {
    const Decimal refunded = std::max(Decimal(), leg.refunded + Decimal(prng_.between(-2, 2), 1));
    all.push_back({leg.name, leg.from, leg.to, leg.symbol, leg.amount.normalized(),
                   sometimes(percent_refunded, refunded), leg.refundable});
  }
  if (prng_.percent(30)) std::ranges::reverse(all);
  return all;
}

std::vector<RefundLine> Workload::refunded_legs(const Order& order) {
  std::vector<RefundLine> lines;
  for (const Leg& leg : order.legs) {
    if (prng_.percent(50)) continue;
    const Decimal part{prng_.between(1, 20), prng_.between(0, 3)};
    lines.push_back({leg.name, prng_.percent(25) ? leg.settled : part});
  }
  if (prng_.percent(5)) lines.push_back({"tip", Decimal(1)});
  return lines;
}

Lines Workload::tags() {
  Lines all;
  for (int count = prng_.between(0, 3); count > 0; --count) {
    all.push_back(prng_.one_of({"t", "r", "标"}));
    all.back() += std::to_string(prng_.between(0, 4));
  }
  return all;
}

Timestamp Workload::expiry() {
  return now_ + prng_.between(-10, prng_.percent(50) ? 20 : 300);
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
