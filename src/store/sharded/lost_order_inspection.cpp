// An order that is gone while its buyer's list still has it was deleted. One that a database lost
// by going back in time took that entry with it, and its other rows are strays.

#include <array>
#include <set>

#include "store/sharded/derived.h"
#include "store/sharded/fetch.h"
#include "store/sharded/inspection.h"
#include "store/sharded/journal.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kCopiesAStep = 2000;

std::optional<Order> read_copy(const Shards& shards, Shard shard, OrderId id) try {
  return shards.read(shard, View::kLatest,
                     [id](Session& session) { return Shelf(session, kCopies, {id}).find(id); });
} catch (const MalformedBytes&) {
  return std::nullopt;
}

// The change brings it to the readers of the feed who had to go without it.
void commit_copy(Transaction& transaction, const Order& copy) {
  for (auto& [table, row] : rows_at(Site::kBuyer, copy)) {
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

void inspect_lost(Inspection& inspection, const Order& copy) {
  const Shards& shards = inspection.shards;
  const bool was_deleted = shards.write(shards.of_id(copy.id), [&](Transaction& transaction) {
    const Key entry{copy.buyer, static_cast<std::uint64_t>(copy.created_at), copy.id};
    if (!transaction.read(Lookup{&kOrders, {{copy.id}}, 0}).empty() ||
        transaction.read(Lookup{&kLists, {entry}}).empty())
      return false;
    if (!inspection.repairs) return true;
    commit_copy(transaction, copy);
    return true;
  });
  if (was_deleted)
    inspection.note(kOrders, {copy.id}, "is missing, and its seller has a copy",
                    inspection.repairs);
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
        copy->buyer != text_in(row[OrderCell::kBuyer]))
      return std::nullopt;
    commit_copy(transaction, *copy);
    return copy;
  });
}

Onward inspect_lost_orders(Inspection& inspection, Shard shard, const Key& after) {
  const Rows rows = read_order_keys(inspection, shard, kCopies, after, kCopiesAStep);
  std::set<OrderId> lost;
  visit_orders(inspection.shards, ids_to_inspect(inspection, rows),
               [&](const std::vector<OrderId>& own, const Shelf& shelf, Session& /*session*/) {
                 for (const OrderId id : own) {
                   if (!shelf.has(id)) lost.insert(id);
                 }
               });
  for (const OrderId id : lost) {
    if (const auto copy = read_copy(inspection.shards, shard, id)) inspect_lost(inspection, *copy);
  }
  return rows.size() < kCopiesAStep ? Onward() : kCopies.key_of(rows.back());
}

}  // namespace orderbase::sharded
