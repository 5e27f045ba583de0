// An order is stored before any row that follows from it, and keeps every key that it once had. So
// a row that is read first and is not among its order's rows is a stray, whatever is being written.

#include <algorithm>
#include <map>
#include <set>

#include "base/log.h"
#include "store/sharded/derived.h"
#include "store/sharded/fetch.h"
#include "store/sharded/inspection.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kRowsAStep = 2000;

OrderId order_id_in(const Table& table, const Row& row) {
  const auto column = std::ranges::find(table.columns, "order_id", &Column::name);
  return number_in(row[column == table.columns.end() ? 0 : column - table.columns.begin()]);
}

std::set<Key> strays_among(const Shards& shards, Shard shard, const Table& table,
                           const Rows& rows) {
  std::set<Key> strays;
  std::multimap<OrderId, Key> keys;
  std::vector<OrderId> ids;
  for (const Row& row : rows) {
    ids.push_back(order_id_in(table, row));
    strays.insert(keys.emplace(ids.back(), table.key_of(row))->second);
  }
  const auto vouch = [&](const Order& order) {
    for (const Site site : kSites) {
      const std::optional<Slot> slot = slot_at(site, order);
      if (!slot || shards.of_slot(*slot) != shard) continue;
      for (const Derived& derived : rows_at(site, order)) {
        if (derived.table == &table) strays.erase(table.key_of(derived.row));
      }
    }
  };
  visit_orders(shards, ids, [&](const std::vector<OrderId>& own, const Shelf& shelf, Session&) {
    for (const OrderId id : own) {
      try {
        if (const std::optional<Order> order = shelf.find(id)) vouch(*order);
      } catch (const MalformedBytes&) {
        // That order has been reported, and its rows may be all that is left of it.
        for (auto [key, end] = keys.equal_range(id); key != end; ++key) strays.erase(key->second);
      }
    }
  });
  return strays;
}

std::set<Key> remove_strays(const Shards& shards, Shard shard, const Table& table,
                            const std::set<Key>& suspects) {
  std::set<Key> removed = shards.write(shard, [&](Transaction& transaction) {
    const Lookup lookup{&table, {suspects.begin(), suspects.end()}, /*max_text_bytes=*/0};
    std::set<Key> strays = strays_among(shards, shard, table, transaction.read(lookup));
    SummaryWriter summaries(transaction, shards.shape);
    for (const Key& key : strays) {
      if (&table == &kCopies) {
        log_warning(
            "removing the seller's copy of an order that its buyer's shard does not have: " +
            text_in(transaction.read(Lookup{&table, {key}}).at(0)[OrderCell::kDocument]));
      }
      if (const Section* section = section_of(table)) {
        summaries.remove(*section, key);
      } else {
        transaction.erase(table, key);
      }
    }
    summaries.finish();
    transaction.commit();
    return strays;
  });
  std::vector<std::string> cache_keys;
  for (const Key& key : removed) {
    if (&table == &kLists) cache_keys.push_back(party_cache_key(text_in(key[ListCell::kParty])));
  }
  shards.forget(std::move(cache_keys));
  return removed;
}

}  // namespace

Onward inspect_strays(Inspection& inspection, Shard shard, const Table& table, const Key& after) {
  const Shards& shards = inspection.shards;
  if (inspection.party &&
      (section_of(table) == nullptr || shards.of_name(*inspection.party) != shard))
    return std::nullopt;
  const Rows rows = shards.read(shard, View::kLatest, [&](Session& session) {
    return session.read(Scan{.table = &table,
                             .range = inspection.range_after({}, after),
                             .limit = kRowsAStep,
                             .max_text_bytes = 0});
  });
  std::set<Key> strays = strays_among(shards, shard, table, rows);
  if (inspection.repairs && !strays.empty()) strays = remove_strays(shards, shard, table, strays);
  for (const Key& key : strays)
    inspection.note(table, key, "follows from no order", inspection.repairs);
  inspection.rows_read += rows.size();
  return rows.size() < kRowsAStep ? Onward() : table.key_of(rows.back());
}

}  // namespace orderbase::sharded
