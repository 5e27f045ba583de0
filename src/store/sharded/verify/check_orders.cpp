#include <algorithm>
#include <map>
#include <set>

#include "orders/postings.h"
#include "store/sharded/derived_rows.h"
#include "store/sharded/relay/relay_applier.h"
#include "store/sharded/tables/due_orders.h"
#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/tables.h"
#include "store/sharded/verify/verify.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kOrdersPerStep = 1000;
constexpr std::size_t kBytesPerStep = std::size_t{4} << 20;

// The rows that one order has in one place.
struct RowSet {
  RowPlace place;
  const Order* order;
};

struct Mismatch {
  RowSet row_set;
  DerivedRow expected;
  std::optional<Row> found;
};

std::vector<Mismatch> compare(Session& session, const std::vector<RowSet>& row_sets) {
  std::map<const Table*, std::map<Key, Mismatch>> unseen;
  for (const RowSet& row_set : row_sets) {
    for (DerivedRow& derived : derive_rows(row_set.place, *row_set.order)) {
      const Table* table = derived.table;
      Key key = table->key_of(derived.row);
      unseen[table].emplace(std::move(key), Mismatch{row_set, std::move(derived)});
    }
  }
  std::vector<Mismatch> mismatches;
  for (auto& [table, by_key] : unseen) {
    Lookup lookup{table};
    for (const auto& [key, mismatch] : by_key) lookup.keys.push_back(key);
    for (Row& row : session.read(lookup)) {
      const auto mismatch = by_key.find(table->key_of(row));
      if (mismatch->second.expected.row == row) {
        by_key.erase(mismatch);
      } else {
        mismatch->second.found = std::move(row);
      }
    }
    for (auto& [key, mismatch] : by_key) mismatches.push_back(std::move(mismatch));
  }
  return mismatches;
}

class OrderChecker {
 public:
  explicit OrderChecker(CheckContext& context) : context_(&context), shards_(&context.shards) {}

  // Checks as many of the ids as fit in one step's memory, and returns their number.
  std::size_t check(Shard home, std::span<const OrderId> ids) {
    std::vector<Order> orders;
    std::vector<std::pair<OrderId, std::string>> unusable;
    const std::size_t taken = shards_->read(home, ReadMode::kLatest, [&](Session& session) {
      orders.clear();
      unusable.clear();
      const OrderLoader loader(session, kOrders, {ids.begin(), ids.end()});
      std::size_t count = 0;
      for (std::size_t bytes = 0; count < ids.size() && bytes < kBytesPerStep; ++count) {
        Result<Order> order = load_valid_order(loader, home, ids[count]);
        bytes += loader.last_size();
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
          context_->repairs ? restore_damaged_order(*shards_, id) : std::nullopt;
      context_->note(kOrders, {id}, problem, restored.has_value());
      if (restored) orders.push_back(*std::move(restored));
    }

    std::map<Shard, std::vector<RowSet>> row_sets;
    for (const Order& order : orders) {
      for (const RowOwner owner : kRowOwners) {
        for (const Shard shard : shards_for(*shards_, owner, order))
          row_sets[shard].push_back({{shards_, shard, owner}, &order});
      }
    }
    for (const auto& [shard, own] : row_sets) check_at(shard, home, own);
    context_->report.orders += taken;
    for (const Order& order : orders) context_->add_to_totals(order);
    return taken;
  }

 private:
  Result<Order> load_valid_order(const OrderLoader& loader, Shard home, OrderId id) const try {
    std::optional<Order> order = loader.find(id);
    if (!order) return Error{ErrorCode::kNotFound, "is missing, though it was once stored"};
    if (shards_->of_id(id) != home || slot_of(id) != slot_of(order->buyer))
      return Error{ErrorCode::kNotFound, "is not at its buyer's shard"};
    return *std::move(order);
  } catch (const MalformedBytes& damage) {
    return Error{ErrorCode::kNotFound, std::string("is damaged: ") + damage.what()};
  }

  // A mismatch counts as a difference only if it remains after the relay has caught up, and the
  // order has not changed in the meantime.
  void check_at(Shard shard, Shard home, const std::vector<RowSet>& row_sets) {
    const auto compare_at_shard = [&](const std::vector<RowSet>& some) {
      return shards_->read(shard, ReadMode::kSnapshot,
                           [&](Session& session) { return compare(session, some); });
    };
    const std::vector<RowSet> suspects = row_sets_of(compare_at_shard(row_sets));
    if (suspects.empty()) return;
    catch_up_from(*shards_, context_->heads, home, shard, context_->stop);
    if (context_->repairs) return repair(shard, suspects);

    const std::vector<Mismatch> mismatches = compare_at_shard(suspects);
    const std::map<OrderId, Order> latest = read_again(suspects);
    for (const Mismatch& mismatch : mismatches) {
      const Order& order = *mismatch.row_set.order;
      const auto now = latest.find(order.id);
      if (now != latest.end() && document_of(now->second) == document_of(order)) note(mismatch);
    }
  }

  // The orders are read again under the shard's lock, so the relay cannot have delivered a version
  // newer than the one that is written here.
  void repair(Shard shard, const std::vector<RowSet>& suspects) {
    std::map<OrderId, Order> latest;
    const auto mismatches = shards_->write(shard, [&](Transaction& transaction) {
      transaction.head();
      latest = read_again(suspects);
      std::vector<RowSet> row_sets;
      for (const auto& [place, order] : suspects) {
        if (latest.contains(order->id)) row_sets.push_back({place, &latest.at(order->id)});
      }
      std::vector<Mismatch> found = compare(transaction, row_sets);
      rewrite(transaction, found);
      transaction.commit();
      return found;
    });
    std::vector<std::string> cache_keys;
    for (const Mismatch& mismatch : mismatches) {
      const Order& order = *mismatch.row_set.order;
      cache_keys.insert(cache_keys.end(),
                        {party_cache_key(order.buyer), party_cache_key(order.seller)});
      // If the order has changed meanwhile, its rows were only waiting for the relay.
      const auto is_same = [&order](const RowSet& suspect) {
        return suspect.order->id == order.id && !order.supersedes(*suspect.order);
      };
      if (std::ranges::any_of(suspects, is_same)) note(mismatch);
    }
    shards_->invalidate(std::move(cache_keys));
  }

  void rewrite(Transaction& transaction, const std::vector<Mismatch>& mismatches) const {
    SummaryWriter summaries(transaction, shards_->shape);
    bool adds_due_orders = false;
    for (const auto& [row_set, expected, found] : mismatches) {
      // Once its stub is up to date, the relay would no longer remove an order's old tags.
      if (expected.table == &kStubs && found)
        erase_outdated_rows(*row_set.order, StoredState::of_stub(*found), transaction);
      adds_due_orders = adds_due_orders || expected.table == &kDue;
      if (const PartyIndex* index = party_index_of(*expected.table)) {
        summaries.overwrite(*index, expected.row);
      } else {
        transaction.put(*expected.table, expected.row);
      }
    }
    summaries.finish();
    if (adds_due_orders) update_next_due(transaction);
  }

  static std::vector<RowSet> row_sets_of(const std::vector<Mismatch>& mismatches) {
    std::set<std::pair<RowOwner, OrderId>> seen;
    std::vector<RowSet> row_sets;
    for (const auto& [row_set, expected, found] : mismatches) {
      if (seen.emplace(row_set.place.owner, row_set.order->id).second) row_sets.push_back(row_set);
    }
    return row_sets;
  }

  std::map<OrderId, Order> read_again(const std::vector<RowSet>& row_sets) const {
    std::vector<OrderId> ids;
    ids.reserve(row_sets.size());
    for (const RowSet& row_set : row_sets) ids.push_back(row_set.order->id);
    std::map<OrderId, Order> orders;
    visit_orders(*shards_, ids,
                 [&](const std::vector<OrderId>& own, const OrderLoader& loader, Session&) {
                   for (const OrderId id : own) {
                     if (std::optional<Order> order = loader.find(id))
                       orders[id] = *std::move(order);
                   }
                 });
    return orders;
  }

  void note(const Mismatch& mismatch) const {
    const Table& table = *mismatch.expected.table;
    context_->note(table, table.key_of(mismatch.expected.row),
                   mismatch.found ? "is not what its order says" : "is missing", context_->repairs);
  }

  CheckContext* context_;
  const Shards* shards_;
};

bool is_other_party(const std::string& party, const OrderLoader& loader, OrderId id) try {
  const std::optional<Order> order = loader.find(id);
  return order && std::ranges::binary_search(other_parties(*order), std::string_view(party));
} catch (const MalformedBytes&) {
  return false;  // a check of all orders reports it
}

void check_shard_orders(CheckContext& context, Shard home, std::span<const OrderId> ids) {
  while (!ids.empty()) ids = ids.subspan(OrderChecker(context).check(home, ids));
}

}  // namespace

ResumeKey check_orders(CheckContext& context, Shard shard, const Key& after) {
  const Rows rows = read_order_keys(context, shard, kOrders, after, kOrdersPerStep);
  check_shard_orders(context, shard, ids_to_check(context, rows));
  return rows.size() < kOrdersPerStep ? ResumeKey() : kOrders.key_of(rows.back());
}

ResumeKey check_leg_orders(CheckContext& context, Shard shard, const Key& after) {
  if (!context.party || context.shards.of_name(*context.party) != shard) return std::nullopt;
  const Rows stubs = read_order_keys(context, shard, kStubs, after, kOrdersPerStep);
  std::vector<OrderId> ids;
  for (const Row& stub : stubs) ids.push_back(number_in(stub[StubCell::kId]));
  std::vector<OrderId> own;
  visit_orders(context.shards, ids,
               [&](const std::vector<OrderId>& some, const OrderLoader& loader, Session&) {
                 for (const OrderId id : some) {
                   if (is_other_party(*context.party, loader, id)) own.push_back(id);
                 }
               });
  check_orders(context, own);
  return stubs.size() < kOrdersPerStep ? ResumeKey() : kStubs.key_of(stubs.back());
}

void check_orders(CheckContext& context, const std::vector<OrderId>& ids) {
  std::map<Shard, std::vector<OrderId>> by_shard;
  for (const OrderId id : std::set(ids.begin(), ids.end()))
    by_shard[context.shards.of_id(id)].push_back(id);
  for (const auto& [shard, own] : by_shard) check_shard_orders(context, shard, own);
  context.rows_read += ids.size();
}

}  // namespace orderbase::sharded
