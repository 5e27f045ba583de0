#include "store/sharded/write/write_set.h"

#include <algorithm>

#include "base/threads.h"
#include "orders/order_json.h"
#include "store/sharded/derived_rows.h"
#include "store/sharded/read/reads.h"
#include "store/sharded/tables/journal.h"
#include "store/sharded/tables/tables.h"
#include "store/store.h"

namespace orderbase::sharded {

WriteSet::WriteSet(Transaction& transaction, const std::vector<const Command*>& commands,
                   const Lifecycle& lifecycle, std::atomic<std::uint64_t>& last_sequence)
    : transaction_(&transaction),
      lifecycle_(&lifecycle),
      last_sequence_(&last_sequence),
      loader_(transaction, kOrders) {
  std::vector<OrderId> ids;
  Lookup refs{&kRefs};
  for (const Command* command : commands) {
    checks_funds_ = checks_funds_ || requires_funds(*command);
    if (const std::optional<OrderId> id = id_in(*command)) ids.push_back(*id);
    const std::optional<FullRef> ref = ref_in(*command);
    if (ref && std::max({ref->ref.size(), ref->buyer.size(), ref->seller.size()}) <= kMaxNameBytes)
      refs.keys.push_back(
          {std::string(ref->ref), std::string(ref->buyer), std::string(ref->seller)});
  }
  for (const Row& row : transaction.read(refs)) {
    ids.push_back(number_in(row[RefCell::kId]));
    refs_.emplace(RefKey(text_in(row[RefCell::kRef]), text_in(row[RefCell::kBuyer]),
                         text_in(row[RefCell::kSeller])),
                  ids.back());
  }
  loader_.add_rows(transaction.read(OrderLoader::query(kOrders, ids)));
  raise_to(last_sequence, transaction.head().sequence);
}

std::optional<StoredOrder> WriteSet::find(OrderId id) {
  if (const auto known = orders_.find(id); known != orders_.end())
    return StoredOrder{*known->second.order, known->second.bytes};
  std::optional<Order> order = loader_.find(id);
  if (!order) return std::nullopt;
  orders_[id] = {std::make_shared<Order>(*order), loader_.last_size(), order->version()};
  return StoredOrder{*std::move(order), loader_.last_size()};
}

std::optional<StoredOrder> WriteSet::find_by_ref(const FullRef& ref) {
  const auto key = std::tie(ref.ref, ref.buyer, ref.seller);
  const auto taken = refs_.find(key);
  if (taken == refs_.end()) return std::nullopt;
  std::optional<StoredOrder> found = find(taken->second);
  if (!found || std::tie(found->order.ref, found->order.buyer, found->order.seller) != key)
    throw MalformedBytes("the ref " + excerpt(ref.ref) +
                         " leads to an order that does not have it");
  return found;
}

Result<Outcome> WriteSet::execute(const Command& command, const Batch& batch, bool is_caught_up,
                                  Timestamp now, std::size_t& loaded_bytes) try {
  is_caught_up_ = is_caught_up;
  Facts facts = TRY(gather_facts(command, batch, now, *this, loaded_bytes));
  Decision decision = TRY(decide(Command(command), std::move(facts), *lifecycle_));
  if (decision.effect == Effect::kCreated && std::holds_alternative<CreateOrder>(command))
    decision.order.id = make_order_id(++*last_sequence_, decision.order.buyer);

  const auto order = std::make_shared<const Order>(std::move(decision.order));
  if (decision.must_be_stored()) apply(order, order->detail.size() + order->items.packed_bytes());
  return Outcome{decision.effect, order->id, batch.return_orders ? order : nullptr};
} catch (const MalformedBytes& damage) {
  return damaged(damage.what());
}

// Only the buyer's balance can be guarded. The seller's is in another shard, which this transaction
// has not locked.
Funds WriteSet::funds_of(const GuardedAccounts& accounts) {
  Error seller{ErrorCode::kUnsupported,
               "this debits the seller, and on a sharded store require_funds can guard only the "
               "buyer's balance",
               "require_funds"};
  if (is_caught_up_) return {balance_of(*accounts.buyer, *accounts.symbol), std::move(seller)};
  return {Error{ErrorCode::kUnavailable,
                "the buyer's balance is not known, because earlier entries may still be on their "
                "way from another database; try again"},
          std::move(seller)};
}

Decimal WriteSet::balance_of(const std::string& buyer, const std::string& symbol) {
  if (buyer.size() > kMaxNameBytes) return {};
  if (!stored_balances_.contains(buyer))
    stored_balances_.emplace(buyer, read_balances(*transaction_, buyer, std::nullopt));
  const std::vector<Balance>& balances = stored_balances_.at(buyer);
  const auto stored = std::ranges::find(balances, symbol, &Balance::symbol);
  return (stored == balances.end() ? Decimal() : stored->balance) - spent_[{buyer, symbol}];
}

void WriteSet::apply(std::shared_ptr<const Order> order, std::size_t bytes) {
  Entry& entry = orders_[order->id];
  if (!entry.order) {
    raise_to(*last_sequence_, sequence_of(order->id));
    if (order->ref) refs_.emplace(RefKey(*order->ref, order->buyer, order->seller), order->id);
  }
  track_spending(entry.order.get(), order.get());
  entry.bytes = bytes;
  undo_log_.push_back({std::exchange(entry.order, order), std::move(order)});
}

void WriteSet::track_spending(const Order* before, const Order* after) {
  const Order& order = after != nullptr ? *after : *before;
  if (!checks_funds_ || order.buyer == order.seller) return;
  Decimal& spent = spent_[{order.buyer, order.symbol}];
  if (after != nullptr) spent += after->settled();
  if (before != nullptr) spent -= before->settled();
}

void WriteSet::roll_back(std::size_t savepoint) {
  for (; undo_log_.size() > savepoint; undo_log_.pop_back()) {
    const auto& [before, after] = undo_log_.back();
    track_spending(after.get(), before.get());
    if (before) {
      orders_.at(after->id).order = before;
      continue;
    }
    if (after->ref) refs_.erase(RefKey(*after->ref, after->buyer, after->seller));
    orders_.erase(after->id);
  }
}

std::vector<RecentOrders::Entry> WriteSet::write(const SummaryShape& shape) {
  SummaryWriter summaries(*transaction_, shape);
  std::vector<Change> changes;
  std::vector<RecentOrders::Entry> written;
  for (const UndoRecord& record : undo_log_) {
    const auto& [order, bytes, stored_version] = orders_.at(record.after->id);
    if (order != record.after) continue;
    write_derived_rows(RowOwner::kBuyer, *order, stored_version, *transaction_, summaries);
    written.push_back({.order = order, .bytes = json_size_bound(*order)});
    Change& change = changes.emplace_back(Change{order->id});
    if (order->version() > stored_version) change.seller_slot = slot_for(RowOwner::kSeller, *order);
    if (stored_version == 0) change.ref_slot = slot_for(RowOwner::kRef, *order);
    std::uint64_t& sequence = transaction_->head().sequence;
    sequence = std::max(sequence, sequence_of(order->id));
  }
  append_changes(*transaction_, changes);
  for (std::size_t i = 0; i < changes.size(); ++i) written[i].mark = changes[i].mark;
  summaries.finish();
  return written;
}

std::vector<std::string> WriteSet::cache_keys() const {
  std::vector<std::string> keys;
  for (const auto& [id, entry] : orders_) {
    keys.push_back(party_cache_key(entry.order->buyer));
    if (entry.stored_version > 0) keys.push_back(order_cache_key(id));
  }
  return keys;
}

}  // namespace orderbase::sharded
