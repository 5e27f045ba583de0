#include "store/model/versions.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "json/document.h"
#include "json/writer.h"
#include "store/harness/describe.h"

namespace orderbase::plain {
namespace {

using Members = std::map<std::string, std::string>;

void add_members(Members& members, const std::string& object) {
  if (object.empty()) return;
  const json::Document document = must(json::Document::parse(object));
  for (const json::Value member : document.root())
    members[std::string(member.key())] = json::to_string(member);
}

std::string object_of(const Members& members) {
  std::string object;
  for (const auto& [key, value] : members) {
    if (value != "null") object.append(",\"").append(key).append("\":").append(value);
  }
  return object.empty() ? "" : "{" + object.substr(1) + "}";
}

std::string only_keys(const std::string& detail, const Lines& keep) {
  Members members;
  add_members(members, detail);
  std::erase_if(members,
                [&](const auto& member) { return !std::ranges::count(keep, member.first); });
  return object_of(members);
}

std::string value_text(const Decimal& value) {
  return value.normalized().to_string();
}

std::vector<Hold> reserved_by(const Order& order) {
  std::map<AccountKey, Decimal> taken;
  const auto move = [&](const std::string& from, const std::string& to, const std::string& symbol,
                        const Decimal& amount) {
    if (amount.is_zero()) return;
    taken[{from, symbol}] += amount;
    taken[{to, symbol}] -= amount;
  };
  move(order.buyer, order.seller, order.symbol, order.amount - order.refunded);
  for (const Leg& leg : order.legs) move(leg.from, leg.to, leg.symbol, leg.amount - leg.refunded);
  std::vector<Hold> holds;
  for (const auto& [account, amount] : taken) {
    if (amount.sign() > 0) holds.push_back({account.party, account.symbol, amount});
  }
  return holds;
}

Decimal settled_in(const std::string& status, const Leg& leg) {
  const bool stays = !leg.refundable && (!leg.settled.is_zero() || status == "refunded");
  return settles(status) || stays ? leg.amount - leg.refunded : Decimal();
}

}  // namespace

Stage stage_of(const std::string& status) {
  static constexpr std::array kNames = {"pending",   "paid",      "shipped", "delivered",
                                        "completed", "cancelled", "refunded"};
  return static_cast<Stage>(std::find(kNames.begin(), kNames.end(), status) - kNames.begin());
}

bool settles(const std::string& status) {
  return stage_of(status) >= kPaid && stage_of(status) <= kCompleted;
}

bool is_one_move(const std::string& from, const std::string& to) {
  if (to == "cancelled") return stage_of(from) <= kShipped;
  if (to == "refunded") return settles(from);
  return stage_of(from) < stage_of(to);
}

bool is_further_on(const std::string& from, const std::string& to) {
  return is_one_move(from, to) || (from == "pending" && to == "refunded");
}

std::string merged(const std::string& detail, const std::string& changes) {
  if (changes == "null") return "";
  Members members;
  add_members(members, detail);
  add_members(members, changes);
  return object_of(members);
}

Order stripped(Order order, const Lines& keep) {
  order.detail = only_keys(order.detail, keep);
  const Items items = std::exchange(order.items, {});
  for (Item item : items) {
    const std::string kept = only_keys(std::string(item.detail), keep);
    item.detail = kept;
    order.items.push_back(item);
  }
  for (Refund& refund : order.refunds) refund.reason = "";
  return order;
}

std::string by_value(const Items& items) {
  Items normal;
  for (Item item : items) {
    if (item.quantity) item.quantity = item.quantity->normalized();
    if (item.price) item.price = item.price->normalized();
    normal.push_back(item);
  }
  return describe(normal);
}

std::string by_value(const std::vector<Leg>& legs) {
  Lines lines;
  for (const Leg& leg : legs) {
    lines.push_back(fmt::format("{} {} {} {} {} {}", leg.name, leg.from, leg.to, leg.symbol,
                                value_text(leg.amount), leg.refundable));
  }
  return by_value(lines);
}

std::string by_value(const std::vector<RefundLine>& lines) {
  Lines texts;
  for (const RefundLine& line : lines) texts.push_back(line.name + " " + value_text(line.amount));
  return by_value(texts);
}

std::string by_value(Lines tags) {
  std::ranges::sort(tags);
  return fmt::format("{}", fmt::join(tags, ","));
}

std::string request_of(const Order& order) {
  std::vector<RefundLine> refunded_legs;
  for (const Leg& leg : order.legs) refunded_legs.push_back({leg.name, leg.refunded});
  return fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}", order.type, order.symbol,
                     value_text(order.amount), order.status(), value_text(order.refunded),
                     by_value(order.items), merged(order.detail), by_value(order.legs),
                     by_value(refunded_legs), by_value(order.tags), order.hold,
                     order.expires_at.value_or(-1));
}

std::string details_of(const Order& order) {
  std::string all = merged(order.detail);
  for (const Item& item : order.items) all += merged(std::string(item.detail));
  for (const Refund& refund : order.refunds) all += refund.reason;
  return all;
}

std::vector<Leg> legs_of(const Order& order, const std::vector<LegRequest>& requests) {
  std::vector<Leg> legs;
  for (const LegRequest& request : requests) {
    legs.push_back({.name = request.name,
                    .from = request.from.value_or(order.seller),
                    .to = request.to,
                    .symbol = request.symbol.value_or(order.symbol),
                    .amount = request.amount,
                    .refundable = request.refundable});
  }
  return legs;
}

bool is_refunded_in_whole(const Order& order) {
  return !order.refunded.is_zero() && order.refunded == order.amount;
}

void add_refund(Order& order, const Refund& refund) {
  order.refunds.push_back(refund);
  order.refunded += refund.amount;
  for (const RefundLine& line : refund.legs)
    std::ranges::find(order.legs, line.name, &Leg::name)->refunded += line.amount;
}

void add_version(Order& order, const std::string& status, Timestamp at) {
  if (status == "refunded" && order.refunded != order.amount)
    add_refund(order, {std::nullopt, order.amount - order.refunded, at});
  Version version{at, status, settles(status) ? order.amount - order.refunded : Decimal()};
  for (Leg& leg : order.legs) {
    const bool goes_back = leg.refundable && (status == "refunded" || is_refunded_in_whole(order));
    if (goes_back && leg.refunded != leg.amount) leg.refunded += leg.amount - leg.refunded;
    const Decimal before = std::exchange(leg.settled, settled_in(status, leg));
    if (leg.settled != before)
      version.legs.push_back({leg.name, leg.from, leg.to, leg.symbol, leg.settled - before});
  }
  if (order.hold && status == "pending") version.holds = reserved_by(order);
  order.awaits_expiry = status == "pending" && order.expires_at && !order.is_mirrored;
  order.history.push_back(std::move(version));
}

// No status leads back to pending, so a pending order has never settled.
bool is_due(const Order& order, Timestamp now) {
  return order.expires_at && *order.expires_at <= now && !order.is_mirrored &&
         order.status() == "pending";
}

Order expired(Order order) {
  add_version(order, "cancelled", std::max(order.expires_at.value(), order.updated_at()));
  order.history.back().expired = true;
  return order;
}

}  // namespace orderbase::plain
