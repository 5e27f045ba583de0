#include "store/model/model.h"

#include <algorithm>

#include "store/harness/describe.h"
#include "store/model/commands.h"
#include "store/model/versions.h"

namespace orderbase {
namespace {

using enum ErrorCode;

// What an order adds to `available`. This goes by its present state, not by its history.
std::map<AccountKey, Decimal> share_of(const Order& order) {
  std::map<AccountKey, Decimal> share;
  share[{order.buyer, order.symbol}] -= order.settled();
  share[{order.seller, order.symbol}] += order.settled();
  for (const Leg& leg : order.legs) {
    share[{leg.from, leg.symbol}] -= leg.settled;
    share[{leg.to, leg.symbol}] += leg.settled;
  }
  for (const Hold& hold : order.holds()) share[{hold.party, hold.symbol}] -= hold.amount;
  return share;
}

Decimal available_to(const AccountKey& account, const Orders& orders) {
  Decimal available;
  for (const auto& [id, order] : orders) {
    if (order.symbol == account.symbol || !order.legs.empty())
      available += share_of(order)[account];
  }
  return available;
}

// The versions that a later state must also have.
std::vector<Version> lasting_history(const Order& order) {
  return {order.history.begin(), order.history.end() - (order.history.back().expired ? 1 : 0)};
}

}  // namespace

Result<Order> Model::find(OrderId id, Timestamp now) const {
  if (!orders_.contains(id)) return Error{kNotFound};
  const Order& order = orders_.at(id);
  return plain::is_due(order, now) ? plain::expired(order) : order;
}

Outcome Model::keep(Effect effect, const Order& order) {
  if (!plain::details_of(order).empty()) erased_for_good_.erase(order.id);
  orders_[order.id] = order;
  return {effect, order.id, std::make_shared<Order>(order)};
}

Result<Outcome> Model::admit(const Order* before, Order order, const auto& command) {
  order.history.back().overrides = command.overrides;
  TRY(check_decimals(before, order));
  TRY(check_books(order, order.version()));
  TRY(check_funds(before, order, command.require_funds));
  return keep(before == nullptr ? Effect::kCreated : Effect::kUpdated, order);
}

Result<Outcome> Model::update(const Order& before, const Order& order, const auto& command) {
  if (plain::request_of(order) == plain::request_of(before) &&
      order.is_mirrored == before.is_mirrored) {
    return keep(Effect::kUnchanged, before);
  }
  return admit(&before, order, command);
}

Result<Outcome> Model::apply(const Command& command, Timestamp now, OrderId new_id) {
  return std::visit([&](const auto& each) { return run(each, now, new_id); }, command);
}

std::vector<OrderId> Model::sweep(Timestamp now) {
  std::vector<OrderId> ids;
  for (auto& [id, order] : orders_) {
    if (!plain::is_due(order, now)) continue;
    order = plain::expired(order);
    ids.push_back(id);
  }
  return ids;
}

std::optional<BatchResult> Model::recall(const Batch& batch) const {
  if (!batch.ref || !receipts_.contains(batch.ref->name)) return std::nullopt;
  const Receipt& receipt = receipts_.at(batch.ref->name);
  if (receipt.commands != describe(batch.commands)) return BatchResult(Error{kRefConflict});
  std::vector<Result<Outcome>> outcomes;
  for (const OrderId id : receipt.ids) outcomes.emplace_back(Outcome{Effect::kUnchanged, id});
  return BatchResult(outcomes);
}

void Model::remember(const Batch& batch, std::vector<OrderId> ids) {
  if (batch.ref) receipts_[batch.ref->name] = {describe(batch.commands), std::move(ids)};
}

Result<Outcome> Model::run(const CreateOrder& command, Timestamp now, OrderId new_id) {
  Order order = TRY(plain::first_version(command, now));
  for (const auto& [id, other] : orders_) {
    if (!order.ref || other.ref != order.ref) continue;
    if (other.buyer != order.buyer || other.seller != order.seller) continue;
    const Order stored = TRY(find(id, now));
    return command.on_conflict == OnConflict::kUpdate ? mirror(command, stored)
                                                      : repeat(command, order, stored);
  }
  order.id = new_id;
  first_versions_[new_id] = order;
  return admit(nullptr, order, command);
}

Result<Outcome> Model::repeat(const CreateOrder& command, const Order& again, const Order& stored) {
  const auto known_of = [is_erased = stored.erased_version > 0](const Order& one) {
    return plain::request_of(is_erased ? plain::stripped(one) : one);
  };
  if (known_of(first_versions_.at(stored.id)) != known_of(again) ||
      command.created_at.value_or(stored.created_at) != stored.created_at ||
      command.updated_at.value_or(stored.history[0].at) != stored.history[0].at) {
    return Error{.code = kRefConflict, .order_id = stored.id};
  }
  return keep(Effect::kUnchanged, stored);
}

Result<Outcome> Model::mirror(const CreateOrder& command, const Order& stored) {
  const std::optional<Order> order = TRY(plain::mirrored(command, stored));
  if (!order) return keep(Effect::kUnchanged, stored);
  const Outcome outcome = TRY(update(stored, *order, command));
  if (outcome.effect == Effect::kUnchanged) orders_.at(stored.id).confirmed_at = command.updated_at;
  return outcome;
}

Result<Outcome> Model::run(const PatchOrder& command, Timestamp now, OrderId /*new_id*/) {
  TRY(plain::check(command));
  const Order stored = TRY(find(command.id, now));
  const Order order = TRY(plain::patched(command, stored, now));
  return update(stored, order, command);
}

Result<Outcome> Model::run(const RefundOrder& command, Timestamp now, OrderId /*new_id*/) {
  TRY(plain::check(command));
  const Order stored = TRY(find(command.id, now));
  for (const Refund& earlier : stored.refunds) {
    if (earlier.ref != command.ref) continue;
    if (earlier.amount != command.amount ||
        plain::by_value(earlier.items) != plain::by_value(command.items) ||
        plain::by_value(earlier.legs) != plain::by_value(command.legs)) {
      return Error{.code = kRefConflict, .order_id = stored.id};
    }
    return keep(Effect::kUnchanged, stored);
  }
  const Order order = TRY(plain::refunded(command, stored, now));
  return admit(&stored, order, command);
}

Result<Outcome> Model::run(const EraseOrder& command, Timestamp now, OrderId /*new_id*/) {
  const Order stored = TRY(find(command.id, now));
  Order order = plain::stripped(stored, command.keep);
  // Only the last version may have what is kept.
  const bool is_repeat = stored.erased_version == stored.version() &&
                         plain::details_of(order) == plain::details_of(stored);
  if (is_repeat || erased_for_good_.contains(order.id)) return keep(Effect::kUnchanged, stored);
  plain::add_version(order, stored.status(), stored.updated_at());
  order.erased_version = order.version();
  erased_for_good_.insert(order.id);
  return keep(Effect::kUpdated, order);
}

Result<Outcome> Model::run(const RestoreOrder& command, Timestamp /*now*/, OrderId /*new_id*/) {
  const Order& order = command.order;
  Order stored = orders_.at(order.id);
  const std::vector<Version> theirs = lasting_history(order);
  const std::vector<Version> ours = lasting_history(stored);
  const auto [in_theirs, in_ours] = std::ranges::mismatch(theirs, ours);
  const auto age =
      std::pair(theirs.size(), order.version()) <=> std::pair(ours.size(), stored.version());
  if ((in_theirs != theirs.end() && in_ours != ours.end()) ||
      (age == 0 && plain::request_of(order) != plain::request_of(stored))) {
    return plain::refused_for_its_state(kVersionConflict, stored, "another history");
  }
  if (age == 0) stored.confirmed_at = std::max(stored.confirmed_at, order.confirmed_at);
  if (age <= 0) return keep(Effect::kUnchanged, stored);
  TRY(check_books(order, ours.size() + 1));
  erased_for_good_.erase(order.id);
  return keep(Effect::kUpdated, order);
}

Result<Outcome> Model::run(const ExpireOrder& command, Timestamp now, OrderId /*new_id*/) {
  const Order order = TRY(find(command.id, now));
  const bool expires = order.version() > orders_.at(order.id).version();
  return keep(expires ? Effect::kUpdated : Effect::kUnchanged, order);
}

Result<> Model::check_decimals(const Order* before, const Order& order) const {
  const Leg own{.from = order.buyer, .to = order.seller, .symbol = order.symbol};
  const bool is_new = before == nullptr;
  if (is_new || before->amount != order.amount ||
      (before->settled().is_zero() && !order.settled().is_zero())) {
    TRY(policy_.check_decimals(own, order.amount));
  }
  const bool has_new_legs = is_new || plain::by_value(before->legs) != plain::by_value(order.legs);
  for (std::size_t i = 0; i < order.legs.size(); ++i) {
    const Leg& leg = order.legs[i];
    if (has_new_legs || (before->legs[i].settled.is_zero() && !leg.settled.is_zero()))
      TRY(policy_.check_decimals(leg, leg.amount));
  }
  for (std::size_t i = is_new ? 0 : before->refunds.size(); i < order.refunds.size(); ++i) {
    const Refund& refund = order.refunds[i];
    const bool is_by_status = !refund.ref && order.status() == "refunded";
    if (!is_by_status) TRY(policy_.check_decimals(own, refund.amount));
    for (const RefundLine& line : refund.legs)
      TRY(policy_.check_decimals(*std::ranges::find(order.legs, line.name, &Leg::name),
                                 line.amount));
  }
  return {};
}

Result<> Model::check_books(const Order& order, std::uint32_t first_version) const {
  for (std::size_t i = first_version - 1; i < order.history.size(); ++i) {
    const Version& version = order.history[i];
    const Decimal before = i == 0 ? Decimal() : order.history[i - 1].settled;
    const bool posts = version.settled != before || !version.legs.empty();
    if (posts && version.at < policy_.closed_before) return Error{kPeriodClosed};
  }
  return {};
}

Result<> Model::check_funds(const Order* before, const Order& order, bool require_funds) const {
  std::map<AccountKey, Decimal> changes = share_of(order);
  if (before != nullptr) {
    for (const auto& [account, amount] : share_of(*before)) changes[account] -= amount;
  }
  for (const auto& [account, change] : changes) {
    std::optional<Decimal> floor;
    if (!order.history.back().overrides) floor = policy_.floor_of(account);
    const bool is_ruled = floor.has_value();
    if (require_funds) floor = std::max(floor, std::optional(Decimal()));
    if (change.sign() >= 0 || !floor) continue;
    if (guards_only_buyers_ && account.party != order.buyer) return Error{kUnsupported};
    const Decimal available = available_to(account, orders_);
    if (available + change >= *floor) continue;
    return Error{
        .code = kInsufficientFunds,
        .message = is_ruled && !require_funds ? "a rule's floor" : "",
        .details = std::make_shared<ErrorDetails>(ErrorDetails{
            .party = account.party, .symbol = account.symbol, .available = available.to_string()})};
  }
  return {};
}

}  // namespace orderbase
