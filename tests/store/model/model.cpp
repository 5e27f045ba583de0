#include "store/model/model.h"

#include <algorithm>
#include <array>

#include "json/document.h"
#include "json/writer.h"
#include "store/harness/describe.h"

namespace orderbase {
namespace {

using enum ErrorCode;

enum Stage : std::uint8_t {
  kPending,
  kPaid,
  kShipped,
  kDelivered,
  kCompleted,
  kCancelled,
  kRefunded,
  kUnknown,
};

Stage stage_of(const std::string& status) {
  static constexpr std::array kNames = {"pending",   "paid",      "shipped", "delivered",
                                        "completed", "cancelled", "refunded"};
  return static_cast<Stage>(std::find(kNames.begin(), kNames.end(), status) - kNames.begin());
}

bool settles(Stage stage) {
  return stage >= kPaid && stage <= kCompleted;
}

bool is_one_move(Stage from, Stage to) {
  if (to == kCancelled) return from <= kShipped;
  if (to == kRefunded) return settles(from);
  return from < to;
}

bool is_further_on(Stage from, Stage to) {
  return is_one_move(from, to) || (from == kPending && to == kRefunded);
}

// The members of `detail`, sorted, after those of `changes` have replaced or removed them.
std::string merged(const std::string& detail, const std::string& changes = "") {
  if (changes == "null") return "";
  std::map<std::string, std::string> members;
  for (const std::string& object : {detail, changes}) {
    if (object.empty()) continue;
    const json::Document document = must(json::Document::parse(object));
    for (const json::Value member : document.root()) {
      members[std::string(member.key())] = json::to_string(member);
    }
  }
  std::string text;
  for (const auto& [key, value] : members) {
    if (value != "null") text.append(",\"").append(key).append("\":").append(value);
  }
  return text.empty() ? "" : "{" + text.substr(1) + "}";
}

std::string by_value(const Decimal& value) {
  return value.normalized().to_string();
}

std::string by_value(const Items& items) {
  Items plain;
  for (Item item : items) {
    if (item.quantity) item.quantity = item.quantity->normalized();
    if (item.price) item.price = item.price->normalized();
    plain.push_back(item);
  }
  return describe(plain);
}

std::string request_of(const Order& order) {
  return order.type + "|" + order.symbol + "|" + by_value(order.amount) + "|" + order.status() +
         "|" + by_value(order.refunded) + "|" + by_value(order.items) + "|" + merged(order.detail);
}

Order without_details(Order order) {
  order.detail = "";
  const Items items = std::exchange(order.items, {});
  for (Item item : items) {
    item.detail = {};
    order.items.push_back(item);
  }
  return order;
}

Error refused_for_its_state(ErrorCode code, const Order& stored) {
  return {.code = code,
          .details = std::make_shared<ErrorDetails>(
              ErrorDetails{.status = stored.status(), .version = stored.version()})};
}

void add_refund(Order& order, const Refund& refund) {
  order.refunds.push_back(refund);
  order.refunded += refund.amount;
}

// A refunded order has nothing left.
void add_version(Order& order, const std::string& status, Timestamp at) {
  if (stage_of(status) == kRefunded && order.refunded != order.amount) {
    add_refund(order, {std::nullopt, order.amount - order.refunded, at});
  }
  order.history.push_back(
      {at, status, settles(stage_of(status)) ? order.amount - order.refunded : Decimal()});
}

Result<Order> first_version(const CreateOrder& command, Timestamp now) {
  const std::string status = command.status.value_or("pending");
  Decimal refunded = command.refunded.value_or(Decimal());
  const Timestamp created_at =
      command.created_at.value_or(std::min(now, command.updated_at.value_or(now)));
  const Timestamp at = command.updated_at.value_or(created_at);
  if (stage_of(status) == kUnknown) return Error{kInvalidParameter};
  if (!refunded.within_limits()) return Error{kInvalidParameter};
  if (refunded.sign() > 0 && refunded > command.amount) return Error{kRefundExceedsAmount};
  if (created_at < 0 || at < created_at) return Error{kInvalidParameter};

  if (stage_of(status) == kRefunded) refunded = command.amount;
  Order order{.ref = command.ref,
              .buyer = command.buyer,
              .seller = command.seller,
              .type = command.type.value_or("order"),
              .symbol = command.symbol,
              .amount = command.amount,
              .refunded = refunded,
              .items = command.items.value_or(Items()),
              .detail = command.detail.value_or(""),
              .created_at = created_at};
  if (!refunded.is_zero()) order.refunds.push_back({std::nullopt, refunded, at});
  add_version(order, status, at);
  return order;
}

Result<Order> repriced(Order order, const std::optional<Decimal>& amount,
                       const std::optional<Items>& items) {
  const bool new_amount = amount && *amount != order.amount;
  const bool new_items = items && by_value(*items) != by_value(order.items);
  const bool money_moved = !order.settled().is_zero() || !order.refunded.is_zero();
  if ((new_amount || new_items) && money_moved)
    return refused_for_its_state(kInvalidTransition, order);
  if (new_amount) order.amount = *amount;
  if (new_items) order.items = *items;
  return order;
}

Result<Timestamp> time_of_update(const Order& order, std::optional<Timestamp> given,
                                 Timestamp now) {
  if (given && *given < order.updated_at()) return Error{kInvalidParameter};
  return given.value_or(std::max(now, order.updated_at()));
}

Outcome outcome_of(Effect effect, const Order& order) {
  return {effect, order.id, std::make_shared<Order>(order)};
}

}  // namespace

Result<Outcome> Model::apply(const Command& command, Timestamp now, OrderId new_id) {
  if (const auto* creating = std::get_if<CreateOrder>(&command)) {
    return create(*creating, now, new_id);
  }
  if (const auto* patching = std::get_if<PatchOrder>(&command)) return patch(*patching, now);
  if (const auto* erasing = std::get_if<EraseOrder>(&command)) return erase(erasing->id);
  return refund(std::get<RefundOrder>(command), now);
}

Result<Outcome> Model::create(const CreateOrder& command, Timestamp now, OrderId new_id) {
  Order order = TRY(first_version(command, now));
  for (const auto& [id, stored] : orders_) {
    if (!order.ref || stored.ref != order.ref) continue;
    if (stored.buyer != order.buyer || stored.seller != order.seller) continue;
    if (command.on_conflict == OnConflict::kUpdate) return mirror(command, stored);
    const auto known_of = [is_erased = stored.erased_version > 0](const Order& one) {
      return request_of(is_erased ? without_details(one) : one);
    };
    if (known_of(first_versions_.at(id)) != known_of(order) ||
        command.created_at.value_or(stored.created_at) != stored.created_at ||
        command.updated_at.value_or(stored.history[0].at) != stored.history[0].at) {
      return Error{.code = kRefConflict, .order_id = id};
    }
    return outcome_of(Effect::kUnchanged, stored);
  }
  order.id = new_id;
  first_versions_[new_id] = order;
  return keep(order, Effect::kCreated, command.require_funds);
}

Result<Outcome> Model::mirror(const CreateOrder& command, const Order& stored) {
  const Timestamp at = command.updated_at.value();
  std::string status = command.status.value_or(stored.status());
  // Refunding the rest makes an order refunded, whatever the other system still calls it.
  const bool refunds_all = settles(stage_of(status)) && command.refunded == command.amount;
  if (refunds_all && stage_of(stored.status()) == kRefunded) status = "refunded";
  const bool further_on = is_further_on(stage_of(stored.status()), stage_of(status));
  const Timestamp known = std::max(stored.updated_at(), mirrored_at_[stored.id]);
  Decimal refunded = command.refunded.value_or(stored.refunded);
  const bool refunds_more = stored.refunded.sign() >= 0 && refunded > stored.refunded;
  if (at < known || (at == known && !further_on && !refunds_more)) {
    return outcome_of(Effect::kUnchanged, stored);
  }
  // At an equal time neither the status nor `refunded` goes back.
  if (at == known && is_further_on(stage_of(status), stage_of(stored.status())))
    status = stored.status();
  if (at == known && !refunds_more) refunded = stored.refunded;
  if (command.type.value_or(stored.type) != stored.type || command.symbol != stored.symbol ||
      command.created_at.value_or(stored.created_at) != stored.created_at) {
    return Error{.code = kRefConflict, .order_id = stored.id};
  }
  if (status != stored.status() && !further_on)
    return refused_for_its_state(kInvalidTransition, stored);
  if (command.status != "refunded" && refunded != stored.refunded && !refunds_more)
    return refused_for_its_state(kInvalidTransition, stored);

  Order order = TRY(repriced(stored, command.amount, command.items));
  order.detail = command.detail.value_or(order.detail);
  if (command.status != "refunded" && refunds_more) {
    add_refund(order, {std::nullopt, refunded - stored.refunded, at});
  }
  const bool is_left_empty = refunds_more && settles(stage_of(status)) && refunded == order.amount;
  add_version(order, is_left_empty ? "refunded" : status, at);
  Result<Outcome> outcome = update(order, command.require_funds);
  if (outcome) mirrored_at_[order.id] = at;
  return outcome;
}

Result<Outcome> Model::patch(const PatchOrder& command, Timestamp now) {
  if (command.status && stage_of(*command.status) == kUnknown) return Error{kInvalidParameter};
  if (!orders_.contains(command.id)) return Error{kNotFound};
  const Order& stored = orders_.at(command.id);
  if (command.if_version.value_or(stored.version()) != stored.version() ||
      command.if_status.value_or(stored.status()) != stored.status()) {
    return refused_for_its_state(kVersionConflict, stored);
  }
  const Timestamp at = TRY(time_of_update(stored, command.updated_at, now));
  const std::string status = command.status.value_or(stored.status());
  if (status != stored.status() && !is_one_move(stage_of(stored.status()), stage_of(status))) {
    return refused_for_its_state(kInvalidTransition, stored);
  }
  Order order = TRY(repriced(stored, command.amount, command.items));
  order.detail = merged(order.detail, command.detail.value_or(""));
  add_version(order, status, at);
  return update(order, command.require_funds);
}

Result<Outcome> Model::refund(const RefundOrder& command, Timestamp now) {
  if (command.amount.sign() <= 0) return Error{kInvalidParameter};
  if (!orders_.contains(command.id)) return Error{kNotFound};
  Order order = orders_.at(command.id);
  for (const Refund& earlier : order.refunds) {
    if (earlier.ref != command.ref) continue;
    if (earlier.amount != command.amount) return Error{.code = kRefConflict, .order_id = order.id};
    return outcome_of(Effect::kUnchanged, order);
  }
  if (command.if_version.value_or(order.version()) != order.version())
    return refused_for_its_state(kVersionConflict, order);
  const Timestamp at = TRY(time_of_update(order, command.at, now));
  if (command.amount > order.settled()) return Error{kRefundExceedsAmount};
  const std::string status = command.amount == order.settled() ? "refunded" : order.status();
  add_refund(order, {command.ref, command.amount, at});
  add_version(order, status, at);
  return update(order, command.require_funds);
}

Result<Outcome> Model::erase(OrderId id) {
  if (!orders_.contains(id)) return Error{kNotFound};
  if (!erased_for_good_.insert(id).second) return outcome_of(Effect::kUnchanged, orders_.at(id));
  Order order = without_details(orders_.at(id));
  order.history.push_back({order.updated_at(), order.status(), order.settled()});
  order.erased_version = order.version();
  return keep(order, Effect::kUpdated, false);
}

Result<Outcome> Model::update(const Order& order, bool require_funds) {
  const Order& stored = orders_.at(order.id);
  if (request_of(order) == request_of(stored)) return outcome_of(Effect::kUnchanged, stored);
  return keep(order, Effect::kUpdated, require_funds);
}

Result<Outcome> Model::keep(const Order& order, Effect effect, bool require_funds) {
  const Decimal before = effect == Effect::kCreated ? Decimal() : orders_.at(order.id).settled();
  const Decimal moved = order.settled() - before;
  if (require_funds && !moved.is_zero() && order.buyer != order.seller) {
    if (moved.sign() < 0 && !guards_sellers_) return Error{kUnsupported};
    const std::string& payer = moved.sign() > 0 ? order.buyer : order.seller;
    Decimal balance;
    for (const auto& [id, other] : orders_) {
      if (other.symbol != order.symbol) continue;
      if (other.seller == payer) balance += other.settled();
      if (other.buyer == payer) balance -= other.settled();
    }
    if (balance < (moved.sign() > 0 ? moved : -moved)) {
      return Error{.code = kInsufficientFunds,
                   .details = std::make_shared<ErrorDetails>(ErrorDetails{
                       .party = payer, .symbol = order.symbol, .available = balance.to_string()})};
    }
  }
  if (request_of(order) != request_of(without_details(order))) erased_for_good_.erase(order.id);
  orders_[order.id] = order;
  return outcome_of(effect, order);
}

}  // namespace orderbase
