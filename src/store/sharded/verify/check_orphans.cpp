// An orphan is a row that no order accounts for. An order is stored before any row derived from it,
// and most rows keep their keys for ever. So it is safe beside live writes to read a row first and
// its order afterwards. Tags and due times can go away, so those need a second look.

#include <algorithm>
#include <map>
#include <set>

#include "base/log.h"
#include "store/sharded/derived_rows.h"
#include "store/sharded/relay/relay_applier.h"
#include "store/sharded/tables/due_orders.h"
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

// Each orphan's key, with the version and the fixed versions of the order that lacks it.
using Orphans = std::map<Key, std::pair<std::uint32_t, std::uint32_t>>;

// Returns the keys that the order accounts for in one table of one shard.
std::set<Key> keys_derived_from(const Order& order, const Shards& shards, Shard shard,
                                const Table& table) {
  std::set<Key> keys;
  for (const RowOwner owner : kRowOwners) {
    // Any shard may have a stub, from a tag that the order no longer has.
    const std::optional<Slot> slot = slot_for(owner, order);
    if (owner != RowOwner::kOthers && (!slot || shards.of_slot(*slot) != shard)) continue;
    for (const DerivedRow& derived : derive_rows({&shards, shard, owner}, order)) {
      if (derived.table == &table) keys.insert(table.key_of(derived.row));
    }
  }
  return keys;
}

void add_orphans(const std::optional<Order>& order, const Shards& shards, Shard shard,
                 const Table& table, const std::vector<const Row*>& rows, Orphans& orphans) {
  const std::set<Key> derived =
      order ? keys_derived_from(*order, shards, shard, table) : std::set<Key>();
  for (const Row* row : rows) {
    Key key = table.key_of(*row);
    // A stub of a version that was lost would make the relay skip the versions that replace it.
    const bool is_ahead =
        order && &table == &kStubs && number_in((*row)[StubCell::kVersion]) > order->version();
    if (derived.contains(key) && !is_ahead) continue;
    orphans[std::move(key)] = {order ? order->version() : 0, order ? order->fixed_versions() : 0};
  }
}

Orphans orphans_among(const Shards& shards, Shard shard, const Table& table, const Rows& rows) {
  std::map<OrderId, std::vector<const Row*>> by_order;
  std::vector<OrderId> ids;
  for (const Row& row : rows) by_order[ids.emplace_back(order_id_in(table, row))].push_back(&row);
  Orphans orphans;
  visit_orders(shards, ids,
               [&](const std::vector<OrderId>& own, const OrderLoader& loader, Session&) {
                 for (const OrderId id : own) {
                   try {
                     add_orphans(loader.find(id), shards, shard, table, by_order[id], orphans);
                   } catch (const MalformedBytes&) {
                     // The damaged order has been reported. Keep its rows, which may be all that is
                     // left of it.
                   }
                 }
               });
  return orphans;
}

Lookup lookup_of(const Table& table, const Orphans& orphans) {
  Lookup lookup{.table = &table, .max_text_bytes = 0};
  for (const auto& [key, state] : orphans) lookup.keys.push_back(key);
  return lookup;
}

// Keeps the suspects that are still there after the relay has caught up, and whose orders have not
// changed in the meantime.
Orphans confirm_orphans(CheckContext& context, Shard shard, const Table& table,
                        const Orphans& suspects) {
  const Shards& shards = context.shards;
  catch_up(shards, {shard}, context.heads.fetch(), SteadyClock::time_point::max(), context.stop);
  const Rows rows = shards.read(shard, ReadMode::kLatest, [&](Session& session) {
    return session.read(lookup_of(table, suspects));
  });
  Orphans orphans = orphans_among(shards, shard, table, rows);
  std::erase_if(orphans, [&](const auto& one) { return suspects.at(one.first) != one.second; });
  return orphans;
}

Orphans remove_orphans(const Shards& shards, Shard shard, const Table& table,
                       const Orphans& suspects) {
  Orphans removed = shards.write(shard, [&](Transaction& transaction) {
    Orphans orphans =
        orphans_among(shards, shard, table, transaction.read(lookup_of(table, suspects)));
    SummaryWriter summaries(transaction, shards.shape);
    for (const auto& [key, state] : orphans) {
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
    if (&table == &kDue) update_next_due(transaction);
    transaction.commit();
    return orphans;
  });
  std::vector<std::string> cache_keys;
  for (const auto& [key, state] : removed) {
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
  Orphans orphans = orphans_among(shards, shard, table, rows);
  if (!orphans.empty() && (&table == &kTags || &table == &kDue))
    orphans = confirm_orphans(context, shard, table, orphans);
  if (context.repairs && !orphans.empty()) orphans = remove_orphans(shards, shard, table, orphans);
  for (const auto& [key, state] : orphans)
    context.note(table, key, "follows from no order", context.repairs);
  context.rows_read += rows.size();
  return rows.size() < kRowsPerStep ? ResumeKey() : table.key_of(rows.back());
}

}  // namespace orderbase::sharded
