// If an order is missing but its buyer's list still has it, the order was deleted, and its seller's
// copy can restore it. If the list entry is missing too, the database lost the whole commit, and
// the order's other rows are orphans.

#include <array>
#include <set>

#include "store/sharded/derived_rows.h"
#include "store/sharded/tables/journal.h"
#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/tables.h"
#include "store/sharded/verify/verify.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kCopiesPerStep = 2000;

std::optional<Order> read_copy(const Shards& shards, Shard shard, OrderId id) try {
  return shards.read(shard, ReadMode::kLatest, [id](Session& session) {
    return OrderLoader(session, kCopies, {id}).find(id);
  });
} catch (const MalformedBytes&) {
  return std::nullopt;
}

// Also appends a change, so that feed readers who missed the order receive it.
void commit_copy(const Shards& shards, Transaction& transaction, const Order& copy) {
  for (auto& [table, row, before] :
       derive_rows({&shards, shards.of_id(copy.id), RowOwner::kBuyer}, copy)) {
    if (table == &kOrders) transaction.put(kOrders, std::move(row));
  }
  std::array changes{Change{copy.id}};
  append_changes(transaction, changes);
  transaction.commit();
}

bool is_readable(const Row& row) try {
  parse_document(number_in(row[OrderCell::kId]), text_in(row[OrderCell::kDocument]));
  return true;
} catch (const MalformedBytes&) {
  return false;
}

Rows read_buyers_list_entry(Session& session, const Order& order) {
  const Key entry{order.buyer, static_cast<std::uint64_t>(order.created_at), order.id};
  return session.read(Lookup{&kLists, {entry}});
}

// A restore may have replaced the copy's expiry under the same version number. The buyer's list
// then has another status.
bool has_replaced_expiry(Session& buyers_shard, const Order& copy) {
  if (!copy.history.back().expired) return false;
  const Rows entry = read_buyers_list_entry(buyers_shard, copy);
  return entry.empty() || text_in(entry.front()[ListCell::kStatus]) != copy.status();
}

void check_lost_order(CheckContext& context, const Order& copy) {
  const Shards& shards = context.shards;
  const bool was_deleted = shards.write(shards.of_id(copy.id), [&](Transaction& transaction) {
    if (!transaction.read(Lookup{&kOrders, {{copy.id}}, 0}).empty() ||
        read_buyers_list_entry(transaction, copy).empty())
      return false;
    if (!context.repairs) return true;
    commit_copy(shards, transaction, copy);
    return true;
  });
  if (was_deleted)
    context.note(kOrders, {copy.id}, "is missing, and its seller has a copy", context.repairs);
}

}  // namespace

std::optional<Order> restore_damaged_order(const Shards& shards, OrderId id) {
  return shards.write(shards.of_id(id), [&](Transaction& transaction) -> std::optional<Order> {
    const Rows rows = transaction.read(Lookup{&kOrders, {{id}}});
    if (rows.empty() || is_readable(rows.front())) return std::nullopt;
    const Row& row = rows.front();
    std::optional<Order> copy =
        read_copy(shards, shards.of_name(text_in(row[OrderCell::kSeller])), id);
    if (!copy || copy->version() != number_in(row[OrderCell::kVersion]) ||
        copy->buyer != text_in(row[OrderCell::kBuyer]) || has_replaced_expiry(transaction, *copy))
      return std::nullopt;
    commit_copy(shards, transaction, *copy);
    return copy;
  });
}

ResumeKey check_lost_orders(CheckContext& context, Shard shard, const Key& after) {
  const Rows rows = read_order_keys(context, shard, kCopies, after, kCopiesPerStep);
  std::set<OrderId> lost;
  visit_orders(
      context.shards, ids_to_check(context, rows),
      [&](const std::vector<OrderId>& own, const OrderLoader& loader, Session& /*session*/) {
        for (const OrderId id : own) {
          if (!loader.has(id)) lost.insert(id);
        }
      });
  for (const OrderId id : lost) {
    if (const auto copy = read_copy(context.shards, shard, id)) check_lost_order(context, *copy);
  }
  return rows.size() < kCopiesPerStep ? ResumeKey() : kCopies.key_of(rows.back());
}

}  // namespace orderbase::sharded
