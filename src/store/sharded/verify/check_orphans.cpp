// An orphan is a row that no order accounts for. An order is stored before any row derived from it,
// and its rows keep their keys for ever. So it is safe beside live writes to read a row first and
// its order afterwards.

#include <algorithm>
#include <map>
#include <set>

#include "base/log.h"
#include "store/sharded/derived_rows.h"
#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/tables.h"
#include "store/sharded/verify/verify.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kRowsPerStep = 2000;

OrderId order_id_in(const Table& table, const Row& row) {
  const auto column = std::ranges::find(table.columns, "order_id", &Column::name);
  return number_in(row[column == table.columns.end() ? 0 : column - table.columns.begin()]);
}

std::set<Key> orphans_among(const Shards& shards, Shard shard, const Table& table,
                            const Rows& rows) {
  std::set<Key> orphans;
  std::multimap<OrderId, Key> keys;
  std::vector<OrderId> ids;
  for (const Row& row : rows) {
    ids.push_back(order_id_in(table, row));
    orphans.insert(keys.emplace(ids.back(), table.key_of(row))->second);
  }
  const auto exclude_rows_of = [&](const Order& order) {
    for (const RowOwner owner : kRowOwners) {
      const std::optional<Slot> slot = slot_for(owner, order);
      if (!slot || shards.of_slot(*slot) != shard) continue;
      for (const DerivedRow& derived : derive_rows(owner, order)) {
        if (derived.table == &table) orphans.erase(table.key_of(derived.row));
      }
    }
  };
  visit_orders(shards, ids,
               [&](const std::vector<OrderId>& own, const OrderLoader& loader, Session&) {
                 for (const OrderId id : own) {
                   try {
                     if (const std::optional<Order> order = loader.find(id))
                       exclude_rows_of(*order);
                   } catch (const MalformedBytes&) {
                     // The damaged order has been reported. Keep its rows, which may be all that is
                     // left of it.
                     for (auto [key, end] = keys.equal_range(id); key != end; ++key)
                       orphans.erase(key->second);
                   }
                 }
               });
  return orphans;
}

std::set<Key> remove_orphans(const Shards& shards, Shard shard, const Table& table,
                             const std::set<Key>& suspects) {
  std::set<Key> removed = shards.write(shard, [&](Transaction& transaction) {
    const Lookup lookup{&table, {suspects.begin(), suspects.end()}, /*max_text_bytes=*/0};
    std::set<Key> orphans = orphans_among(shards, shard, table, transaction.read(lookup));
    SummaryWriter summaries(transaction, shards.shape);
    for (const Key& key : orphans) {
      if (&table == &kCopies) {
        log_warning(
            "removing the seller's copy of an order that its buyer's shard does not have: " +
            text_in(transaction.read(Lookup{&table, {key}}).at(0)[OrderCell::kDocument]));
      }
      if (const PartyIndex* index = party_index_of(table)) {
        summaries.remove(*index, key);
      } else {
        transaction.erase(table, key);
      }
    }
    summaries.finish();
    transaction.commit();
    return orphans;
  });
  std::vector<std::string> cache_keys;
  for (const Key& key : removed) {
    if (&table == &kLists) cache_keys.push_back(party_cache_key(text_in(key[ListCell::kParty])));
  }
  shards.invalidate(std::move(cache_keys));
  return removed;
}

}  // namespace

ResumeKey check_orphans(CheckContext& context, Shard shard, const Table& table, const Key& after) {
  const Shards& shards = context.shards;
  if (context.party &&
      (party_index_of(table) == nullptr || shards.of_name(*context.party) != shard))
    return std::nullopt;
  const Rows rows = shards.read(shard, ReadMode::kLatest, [&](Session& session) {
    return session.read(Scan{.table = &table,
                             .range = context.range_after({}, after),
                             .limit = kRowsPerStep,
                             .max_text_bytes = 0});
  });
  std::set<Key> orphans = orphans_among(shards, shard, table, rows);
  if (context.repairs && !orphans.empty()) orphans = remove_orphans(shards, shard, table, orphans);
  for (const Key& key : orphans) context.note(table, key, "follows from no order", context.repairs);
  context.rows_read += rows.size();
  return rows.size() < kRowsPerStep ? ResumeKey() : table.key_of(rows.back());
}

}  // namespace orderbase::sharded
