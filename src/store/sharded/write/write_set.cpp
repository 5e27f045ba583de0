#include "store/sharded/write/write_set.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/threads.h"
#include "orders/order_json.h"
#include "orders/postings.h"
#include "store/sharded/read/reads.h"
#include "store/sharded/tables/due_orders.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

// About how many bytes the order's large parts take.
std::size_t large_parts_bytes(const Order& order) {
  std::size_t bytes = order.detail.size() + order.items.packed_bytes();
  for (const Version& version : order.history)
    bytes += version.legs.size() * sizeof(LegPosting) + version.holds.size() * sizeof(Hold);
  for (const Refund& refund : order.refunds)
    bytes += refund.reason.size() + (refund.items.size() + refund.legs.size()) * sizeof(RefundLine);
  return bytes;
}

// The answer does not depend on whether the party happens to share the buyer's shard, so that an
// application behaves the same for all its parties.
Error cannot_guard(const Guard& guard) {
  const bool is_rule = !guard.rule.empty();
  return {
      ErrorCode::kUnsupported,
      fmt::format("this debits {}, who is not the order's buyer, and on a sharded store {} can "
                  "guard only the buyer's accounts, because a write commits in the buyer's shard",
                  excerpt(guard.party),
                  is_rule ? "the rule " + excerpt(guard.rule) : std::string("require_funds")),
      is_rule ? "" : "require_funds"};
}

}  // namespace

WriteSet::WriteSet(const Shards& shards, Shard shard, Transaction& transaction,
                   const std::vector<const Command*>& commands,
                   std::atomic<std::uint64_t>& last_sequence)
    : shards_(&shards),
      shard_(shard),
      transaction_(&transaction),
      last_sequence_(&last_sequence),
      named_(transaction, commands) {
  raise_to(last_sequence, transaction.head().sequence);
}

std::size_t WriteSet::find(OrderId id, std::optional<Order>& found) {
  if (const auto known = orders_.find(id); known != orders_.end()) {
    found = *known->second.order;
    return known->second.bytes;
  }
  found = named_.loader.find(id);
  if (!found) return 0;
  const auto stored = std::make_shared<const Order>(*found);
  orders_[id] = {stored, named_.loader.last_size(), stored};
  return named_.loader.last_size();
}

std::size_t WriteSet::find_by_ref(const RefKeyView& ref, std::optional<Order>& found) {
  const std::optional<OrderId> id = named_.id_of(ref);
  if (!id) return 0;
  const std::size_t bytes = find(*id, found);
  if (!found || found->ref != ref.ref || found->buyer != ref.buyer || found->seller != ref.seller)
    throw MalformedBytes("the ref " + excerpt(ref.ref) +
                         " leads to an order that does not have it");
  return bytes;
}

const std::string* WriteSet::buyer_of(OrderId id) const {
  if (const auto known = orders_.find(id); known != orders_.end())
    return &known->second.order->buyer;
  const auto named = named_.buyers.find(id);
  return named == named_.buyers.end() ? nullptr : &named->second;
}

Result<Outcome> WriteSet::execute(const Command& command, const DecisionContext& context,
                                  CatchUp catch_up, std::size_t& loaded_bytes) try {
  catch_up_ = catch_up;
  needs_catch_up_ = false;
  Decision decision = TRY(decide_in_store(Command(command), context, *this, loaded_bytes));
  if (decision.effect == Effect::kCreated && std::holds_alternative<CreateOrder>(command))
    decision.order.id = make_order_id(++*last_sequence_, decision.order.buyer);

  const auto order = std::make_shared<const Order>(std::move(decision.order));
  if (decision.must_be_stored()) apply(order);
  return Outcome{decision.effect, order->id, context.batch.return_orders ? order : nullptr};
} catch (const MalformedBytes& damage) {
  return damaged(damage.what());
}

Result<Decimal> WriteSet::available(const Guard& guard, const Order& order) {
  if (guard.party != order.buyer) return cannot_guard(guard);
  TRY(shards_->repair_notice->check());
  if (catch_up_ != CatchUp::kDone) {
    needs_catch_up_ = catch_up_ != CatchUp::kFailed;
    return Error{ErrorCode::kUnavailable,
                 "the buyer's balance is not known, because earlier entries may still be on their "
                 "way from another database; try again"};
  }
  add_up_changes();
  return stored_available(guard.party, guard.symbol) + changes_[{guard.party, guard.symbol}];
}

Decimal WriteSet::stored_available(const std::string& buyer, const std::string& symbol) {
  if (!stored_balances_.contains(buyer))
    stored_balances_.emplace(buyer, read_balances(*transaction_, buyer, std::nullopt));
  const std::vector<Balance>& balances = stored_balances_.at(buyer);
  const auto stored = std::ranges::find(balances, symbol, &Balance::symbol);
  return stored == balances.end() ? Decimal() : stored->available();
}

void WriteSet::add_up_changes() {
  for (; added_records_ < undo_log_.size(); ++added_records_) {
    auto& [before, after, changes_before] = undo_log_[added_records_];
    for (const AccountChange& change :
         before ? account_changes(*after, before->fixed_versions(), before->holds())
                : account_changes(*after, 0, {})) {
      if (change.party != after->buyer) continue;
      AccountName account(change.party, change.symbol);
      Decimal& sum = changes_[account];
      changes_before.emplace_back(std::move(account), sum);
      sum += change.available();
    }
  }
}

void WriteSet::apply(std::shared_ptr<const Order> order) {
  Entry& entry = orders_[order->id];
  if (!entry.order) {
    raise_to(*last_sequence_, sequence_of(order->id));
    if (order->ref)
      named_.refs.emplace(NamedOrders::FullRef(*order->ref, order->buyer, order->seller),
                          order->id);
  }
  entry.bytes = large_parts_bytes(*order);
  undo_log_.push_back({std::exchange(entry.order, order), std::move(order)});
}

void WriteSet::roll_back(std::size_t savepoint) {
  for (; undo_log_.size() > savepoint; undo_log_.pop_back()) {
    const auto& [before, after, changes_before] = undo_log_.back();
    for (const auto& [account, sum] : changes_before) changes_[account] = sum;
    if (before) {
      orders_.at(after->id).order = before;
      continue;
    }
    if (after->ref)
      named_.refs.erase(NamedOrders::FullRef(*after->ref, after->buyer, after->seller));
    orders_.erase(after->id);
  }
  added_records_ = std::min(added_records_, savepoint);
}

std::vector<RecentOrders::Entry> WriteSet::write() {
  SummaryWriter summaries(*transaction_, shards_->shape);
  std::vector<Change> changes;
  std::vector<RecentOrders::Entry> written;
  bool changes_due_orders = false;
  for (const UndoRecord& record : undo_log_) {
    const Entry& entry = orders_.at(record.after->id);
    if (entry.order != record.after) continue;
    const Order& order = *entry.order;
    const StoredState stored = entry.stored ? StoredState::of(*entry.stored) : StoredState();
    write_derived_rows({shards_, shard_, RowOwner::kBuyer}, order, stored, *transaction_,
                       summaries);
    changes_due_orders = changes_due_orders || order.due_at() != stored.due_at;
    written.push_back({.order = entry.order, .bytes = json_size_bound(order)});
    changes.push_back(change_of(entry));
    std::uint64_t& sequence = transaction_->head().sequence;
    sequence = std::max(sequence, sequence_of(order.id));
  }
  append_changes(*transaction_, changes);
  for (std::size_t i = 0; i < changes.size(); ++i) written[i].mark = changes[i].mark;
  summaries.finish();
  if (changes_due_orders) update_next_due(*transaction_);
  return written;
}

Change WriteSet::change_of(const Entry& entry) const {
  const Order& order = *entry.order;
  Change change{order.id};
  if (entry.stored && !order.supersedes(*entry.stored)) return change;
  change.seller_slot = slot_for(RowOwner::kSeller, order);
  change.stub_shards = shards_for(*shards_, RowOwner::kOthers, order);
  if (!entry.stored) {
    change.ref_slot = slot_for(RowOwner::kRef, order);
    return change;
  }
  for (const std::string& tag : entry.stored->tags) {
    const Shard shard = shards_->of_name(tag);
    if (std::ranges::count(change.stub_shards, shard) == 0) change.stub_shards.push_back(shard);
  }
  return change;
}

std::vector<std::string> WriteSet::cache_keys() const {
  std::vector<std::string> keys;
  for (const auto& [id, entry] : orders_) {
    keys.push_back(party_cache_key(entry.order->buyer));
    if (entry.stored) keys.push_back(order_cache_key(id));
  }
  return keys;
}

}  // namespace orderbase::sharded
