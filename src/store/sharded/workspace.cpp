#include "store/sharded/workspace.h"

#include <algorithm>

#include "base/atomics.h"
#include "orders/order_json.h"
#include "store/refusals.h"
#include "store/sharded/derived.h"
#include "store/sharded/journal.h"
#include "store/sharded/ledger.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

template <typename Visit>
void visit_ref(const Command& command, const Visit& visit) {
  const auto* create = std::get_if<CreateOrder>(&command);
  const auto* restore = std::get_if<RestoreOrder>(&command);
  if (create != nullptr && create->ref) visit(*create->ref, create->buyer, create->seller);
  if (restore != nullptr && restore->order.ref)
    visit(*restore->order.ref, restore->order.buyer, restore->order.seller);
}

}  // namespace

Workspace::Workspace(Transaction& transaction, const std::vector<const Command*>& commands,
                     const Lifecycle& lifecycle, std::atomic<std::uint64_t>& last_sequence)
    : transaction_(&transaction),
      lifecycle_(&lifecycle),
      last_sequence_(&last_sequence),
      shelf_(transaction, kOrders) {
  std::vector<OrderId> ids;
  Lookup refs{&kRefs};
  for (const Command* command : commands) {
    checks_funds_ = checks_funds_ || requires_funds(*command);
    if (const std::optional<OrderId> id = id_in(*command)) ids.push_back(*id);
    visit_ref(*command, [&refs](const auto& ref, const auto& buyer, const auto& seller) {
      if (std::max({ref.size(), buyer.size(), seller.size()}) <= kMaxNameBytes)
        refs.keys.push_back({ref, buyer, seller});
    });
  }
  for (const Row& row : transaction.read(refs)) {
    ids.push_back(number_in(row[RefCell::kId]));
    refs_.emplace(RefKey(text_in(row[RefCell::kRef]), text_in(row[RefCell::kBuyer]),
                         text_in(row[RefCell::kSeller])),
                  ids.back());
  }
  shelf_.stock(transaction.read(Shelf::query(kOrders, ids)));
  raise_to(last_sequence, transaction.head().sequence);
}

const Workspace::Entry* Workspace::find(OrderId id) {
  if (const auto known = orders_.find(id); known != orders_.end()) return &known->second;
  std::optional<Order> order = shelf_.find(id);
  if (!order) return nullptr;
  const std::uint32_t version = order->version();
  return &(orders_[id] = {std::make_shared<Order>(*std::move(order)), shelf_.last_size(), version});
}

const Workspace::Entry* Workspace::find_subject(const Command& command) {
  const std::optional<OrderId> id = id_in(command);
  const Entry* subject = id ? find(*id) : nullptr;
  if (subject != nullptr) return subject;
  visit_ref(command, [&](const auto& ref, const auto& buyer, const auto& seller) {
    const auto key = std::tie(ref, buyer, seller);
    const auto taken = refs_.find(key);
    if (taken == refs_.end()) return;
    subject = find(taken->second);
    const Order* order = subject != nullptr ? subject->order.get() : nullptr;
    if (order == nullptr || std::tie(order->ref, order->buyer, order->seller) != key)
      throw MalformedBytes("the ref " + excerpt(ref) + " leads to an order that does not have it");
  });
  return subject;
}

Result<Outcome> Workspace::execute(const Command& command, const Batch& batch, Relayed relayed,
                                   Timestamp now, std::size_t& weight) try {
  Facts facts{.now = now};
  const Entry* subject = find_subject(command);
  if (subject != nullptr) {
    if (subject->bytes > kLargeOrderBytes && batch.admit_large_order)
      TRY(batch.admit_large_order());
    weight += subject->bytes;
    facts.stored = *subject->order;
  }
  if (const auto accounts = guarded_accounts(command, facts.stored))
    facts.funds = funds_of(*accounts, relayed);
  Decision decision = TRY(decide(Command(command), std::move(facts), *lifecycle_));
  if (decision.effect == Effect::kCreated && std::holds_alternative<CreateOrder>(command))
    decision.order.id = make_order_id(++*last_sequence_, decision.order.buyer);

  const auto order = std::make_shared<const Order>(std::move(decision.order));
  if (decision.effect != Effect::kUnchanged || decision.confirms)
    apply(order, order->detail.size() + order->items.packed_bytes());
  return Outcome{decision.effect, order->id, batch.return_orders ? order : nullptr};
} catch (const MalformedBytes& damage) {
  return damaged(damage.what());
}

// A seller's balance is at another shard, whose writers this transaction does not hold up.
Funds Workspace::funds_of(const GuardedAccounts& accounts, Relayed relayed) {
  Error seller{ErrorCode::kUnsupported,
               "this debits the seller, and on a sharded store require_funds can guard only the "
               "buyer's balance",
               "require_funds"};
  if (relayed == Relayed::kArrived)
    return {balance_of(*accounts.buyer, *accounts.symbol), std::move(seller)};
  return {Error{ErrorCode::kUnavailable,
                "the buyer's balance is not known, because earlier entries may still be on their "
                "way from another database; try again"},
          std::move(seller)};
}

Decimal Workspace::balance_of(const std::string& buyer, const std::string& symbol) {
  if (buyer.size() > kMaxNameBytes) return {};
  if (!stored_balances_.contains(buyer))
    stored_balances_.emplace(buyer, read_balances(*transaction_, buyer, std::nullopt));
  const std::vector<Balance>& balances = stored_balances_.at(buyer);
  const auto stored = std::ranges::find(balances, symbol, &Balance::symbol);
  return (stored == balances.end() ? Decimal() : stored->balance) - spent_[{buyer, symbol}];
}

void Workspace::apply(std::shared_ptr<const Order> order, std::size_t bytes) {
  Entry& entry = orders_[order->id];
  if (!entry.order) {
    raise_to(*last_sequence_, sequence_of(order->id));
    if (order->ref) refs_.emplace(RefKey(*order->ref, order->buyer, order->seller), order->id);
  }
  move_money(entry.order.get(), order.get());
  entry.bytes = bytes;
  steps_.push_back({std::exchange(entry.order, order), std::move(order)});
}

void Workspace::move_money(const Order* before, const Order* after) {
  const Order& order = after != nullptr ? *after : *before;
  if (!checks_funds_ || order.buyer == order.seller) return;
  Decimal& spent = spent_[{order.buyer, order.symbol}];
  if (after != nullptr) spent += after->settled();
  if (before != nullptr) spent -= before->settled();
}

void Workspace::roll_back(std::size_t savepoint) {
  for (; steps_.size() > savepoint; steps_.pop_back()) {
    const auto& [before, after] = steps_.back();
    move_money(after.get(), before.get());
    if (before) {
      orders_.at(after->id).order = before;
      continue;
    }
    if (after->ref) refs_.erase(RefKey(*after->ref, after->buyer, after->seller));
    orders_.erase(after->id);
  }
}

std::vector<Outbox::Letter> Workspace::write(const Shape& shape) {
  SummaryWriter summaries(*transaction_, shape);
  std::vector<Change> changes;
  std::vector<Outbox::Letter> letters;
  for (const Step& step : steps_) {
    const auto& [order, bytes, stored_version] = orders_.at(step.after->id);
    if (order != step.after) continue;
    post(Site::kBuyer, *order, stored_version, *transaction_, summaries);
    letters.push_back({.order = order, .bytes = json_size_bound(*order)});
    Change& change = changes.emplace_back(Change{order->id});
    if (order->version() > stored_version) change.seller_slot = slot_at(Site::kSeller, *order);
    if (stored_version == 0) change.ref_slot = slot_at(Site::kRef, *order);
    std::uint64_t& sequence = transaction_->head().sequence;
    sequence = std::max(sequence, sequence_of(order->id));
  }
  append_changes(*transaction_, changes);
  for (std::size_t i = 0; i < changes.size(); ++i) letters[i].mark = changes[i].mark;
  summaries.finish();
  return letters;
}

std::vector<std::string> Workspace::cache_keys() const {
  std::vector<std::string> keys;
  for (const auto& [id, entry] : orders_) {
    keys.push_back(party_cache_key(entry.order->buyer));
    if (entry.stored_version > 0) keys.push_back(order_cache_key(id));
  }
  return keys;
}

}  // namespace orderbase::sharded
