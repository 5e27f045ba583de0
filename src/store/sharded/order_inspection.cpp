#include <algorithm>
#include <map>
#include <set>

#include "store/sharded/courier.h"
#include "store/sharded/derived.h"
#include "store/sharded/fetch.h"
#include "store/sharded/inspection.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kOrdersAStep = 1000;
constexpr std::size_t kBytesAStep = std::size_t{4} << 20;

// An order's rows at one site.
struct Claim {
  Site site;
  const Order* order;
};

struct Mismatch {
  Claim claim;
  Derived expected;
  bool is_missing;
};

std::vector<Mismatch> compare(Session& session, const std::vector<Claim>& claims) {
  std::map<const Table*, std::map<Key, Mismatch>> unseen;
  for (const Claim& claim : claims) {
    for (Derived& derived : rows_at(claim.site, *claim.order)) {
      const Table* table = derived.table;
      Key key = table->key_of(derived.row);
      unseen[table].emplace(std::move(key), Mismatch{claim, std::move(derived), true});
    }
  }
  std::vector<Mismatch> mismatches;
  for (auto& [table, by_key] : unseen) {
    Lookup lookup{table};
    for (const auto& [key, mismatch] : by_key) lookup.keys.push_back(key);
    for (const Row& row : session.read(lookup)) {
      const auto found = by_key.find(table->key_of(row));
      found->second.is_missing = false;
      if (found->second.expected.row == row) by_key.erase(found);
    }
    for (auto& [key, mismatch] : by_key) mismatches.push_back(std::move(mismatch));
  }
  return mismatches;
}

class OrderInspector {
 public:
  explicit OrderInspector(Inspection& inspection)
      : inspection_(&inspection), shards_(&inspection.shards) {}

  // Takes as many of the shard's orders as fit in memory, and returns how many that was.
  std::size_t inspect(Shard home, std::span<const OrderId> ids) {
    std::vector<Order> orders;
    std::vector<std::pair<OrderId, std::string>> unusable;
    const std::size_t taken = shards_->read(home, View::kLatest, [&](Session& session) {
      orders.clear();
      unusable.clear();
      const Shelf shelf(session, kOrders, {ids.begin(), ids.end()});
      std::size_t count = 0;
      for (std::size_t bytes = 0; count < ids.size() && bytes < kBytesAStep; ++count) {
        Result<Order> order = truth_of(shelf, home, ids[count]);
        bytes += shelf.last_size();
        if (order) {
          orders.push_back(*std::move(order));
        } else {
          unusable.emplace_back(ids[count], order.error().message);
        }
      }
      return count;
    });
    for (const auto& [id, problem] : unusable) {
      std::optional<Order> restored =
          inspection_->repairs ? restore_damaged_order(*shards_, id) : std::nullopt;
      inspection_->note(kOrders, {id}, problem, restored.has_value());
      if (restored) orders.push_back(*std::move(restored));
    }

    std::map<Shard, std::vector<Claim>> claims;
    for (const Order& order : orders) {
      for (const Site site : kSites) {
        if (const auto slot = slot_at(site, order))
          claims[shards_->of_slot(*slot)].push_back({site, &order});
      }
    }
    for (const auto& [shard, own] : claims) inspect_at(shard, home, own);
    inspection_->report.orders += taken;
    for (const Order& order : orders) inspection_->add_to_totals(order);
    return taken;
  }

 private:
  Result<Order> truth_of(const Shelf& shelf, Shard home, OrderId id) const try {
    std::optional<Order> order = shelf.find(id);
    if (!order) return Error{ErrorCode::kNotFound, "is missing, though it was once stored"};
    if (shards_->of_id(id) != home || slot_of(id) != slot_of(order->buyer))
      return Error{ErrorCode::kNotFound, "is not at its buyer's shard"};
    return *std::move(order);
  } catch (const MalformedBytes& damage) {
    return Error{ErrorCode::kNotFound, std::string("is damaged: ") + damage.what()};
  }

  // A mismatch is a difference only if it is still there once the relay has brought that version,
  // and the order has no newer one.
  void inspect_at(Shard shard, Shard home, const std::vector<Claim>& claims) {
    const auto compare_at_shard = [&](const std::vector<Claim>& some) {
      return shards_->read(shard, View::kSnapshot,
                           [&](Session& session) { return compare(session, some); });
    };
    const std::vector<Claim> suspects = claims_of(compare_at_shard(claims));
    if (suspects.empty()) return;
    const LastChanges last = inspection_->heads.ask();
    if (!last.marks[home]) throw Failure(*last.failure);
    LastChanges ends{{shards_->size(), std::nullopt}};
    ends.marks[home] = last.marks[home];
    catch_up(*shards_, {shard}, ends, SteadyClock::time_point::max(), inspection_->stop);
    if (inspection_->repairs) return repair(shard, suspects);

    const std::vector<Mismatch> mismatches = compare_at_shard(suspects);
    const std::map<OrderId, Order> latest = read_again(suspects);
    for (const Mismatch& mismatch : mismatches) {
      const Order& order = *mismatch.claim.order;
      const auto now = latest.find(order.id);
      if (now != latest.end() && document_of(now->second) == document_of(order)) note(mismatch);
    }
  }

  // The order is read under the lock, so no courier can have brought a later version.
  void repair(Shard shard, const std::vector<Claim>& suspects) {
    std::map<OrderId, Order> latest;
    const auto mismatches = shards_->write(shard, [&](Transaction& transaction) {
      transaction.head();
      latest = read_again(suspects);
      std::vector<Claim> claims;
      for (const auto& [site, order] : suspects) {
        if (latest.contains(order->id)) claims.push_back({site, &latest.at(order->id)});
      }
      std::vector<Mismatch> found = compare(transaction, claims);
      SummaryWriter summaries(transaction, shards_->shape);
      for (const Mismatch& mismatch : found) {
        const auto& [table, row] = mismatch.expected;
        if (const Section* section = section_of(*table)) {
          summaries.overwrite(*section, row);
        } else {
          transaction.put(*table, row);
        }
      }
      summaries.finish();
      transaction.commit();
      return found;
    });
    std::vector<std::string> cache_keys;
    for (const Mismatch& mismatch : mismatches) {
      const Order& order = *mismatch.claim.order;
      cache_keys.insert(cache_keys.end(),
                        {party_cache_key(order.buyer), party_cache_key(order.seller)});
      // Rows that the relay had yet to bring for a newer version were no difference.
      const auto is_same = [&order](const Claim& suspect) {
        return suspect.order->id == order.id && suspect.order->version() == order.version();
      };
      if (std::ranges::any_of(suspects, is_same)) note(mismatch);
    }
    shards_->forget(std::move(cache_keys));
  }

  static std::vector<Claim> claims_of(const std::vector<Mismatch>& mismatches) {
    std::set<std::pair<Site, OrderId>> seen;
    std::vector<Claim> claims;
    for (const auto& [claim, expected, is_missing] : mismatches) {
      if (seen.emplace(claim.site, claim.order->id).second) claims.push_back(claim);
    }
    return claims;
  }

  std::map<OrderId, Order> read_again(const std::vector<Claim>& claims) const {
    std::vector<OrderId> ids;
    ids.reserve(claims.size());
    for (const Claim& claim : claims) ids.push_back(claim.order->id);
    std::map<OrderId, Order> orders;
    visit_orders(*shards_, ids, [&](const std::vector<OrderId>& own, const Shelf& shelf, Session&) {
      for (const OrderId id : own) {
        if (std::optional<Order> order = shelf.find(id)) orders[id] = *std::move(order);
      }
    });
    return orders;
  }

  void note(const Mismatch& mismatch) const {
    const auto& [table, row] = mismatch.expected;
    inspection_->note(*table, table->key_of(row),
                      mismatch.is_missing ? "is missing" : "is not what its order says",
                      inspection_->repairs);
  }

  Inspection* inspection_;
  const Shards* shards_;
};

void inspect_all(Inspection& inspection, Shard home, std::span<const OrderId> ids) {
  while (!ids.empty()) ids = ids.subspan(OrderInspector(inspection).inspect(home, ids));
}

}  // namespace

Onward inspect_orders(Inspection& inspection, Shard shard, const Key& after) {
  const Rows rows = read_order_keys(inspection, shard, kOrders, after, kOrdersAStep);
  inspect_all(inspection, shard, ids_to_inspect(inspection, rows));
  return rows.size() < kOrdersAStep ? Onward() : kOrders.key_of(rows.back());
}

void inspect_orders(Inspection& inspection, const std::vector<OrderId>& ids) {
  std::map<Shard, std::vector<OrderId>> by_shard;
  for (const OrderId id : std::set(ids.begin(), ids.end()))
    by_shard[inspection.shards.of_id(id)].push_back(id);
  for (const auto& [shard, own] : by_shard) inspect_all(inspection, shard, own);
  inspection.rows_read += ids.size();
}

}  // namespace orderbase::sharded
