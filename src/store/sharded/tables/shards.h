#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "orders/order.h"
#include "store/sharded/cache/cache.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/engine/failure.h"
#include "store/sharded/tables/recent_orders.h"
#include "store/sharded/tables/repair_notice.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {

// This folder defines a shard's tables, and the code that all other folders use to reach them:
// loading orders, the journal, the heads, due orders, the policy, the repair notice and Meta. Any
// thread may call it. Heads, PolicyTable and RepairNotice also poll the databases on threads of
// their own. What it keeps in memory is only a copy, so a crash loses nothing.
//
// Shards maps names and ids to shards, and runs reads and transactions on them.
struct Shards {
  Engine& engine;
  Cache* cache = nullptr;
  SummaryShape shape;
  std::shared_ptr<RecentOrders> recent_orders = std::make_shared<RecentOrders>();
  std::shared_ptr<RepairNotice> repair_notice = std::make_shared<RepairNotice>();

  std::size_t size() const { return engine.shards(); }

  Shard of_slot(Slot slot) const { return slot * size() / kSlots; }
  Shard of_id(OrderId id) const { return of_slot(slot_of(id)); }
  Shard of_name(std::string_view name) const { return of_slot(slot_of(name)); }

  // These two call `work` again after a transient failure, so it must be safe to repeat.
  template <typename Work>
  auto read(Shard shard, ReadMode mode, const Work& work) const {
    return with_retries([&] { return work(*engine.read(shard, mode)); });
  }

  template <typename Work>
  auto write(Shard shard, const Work& work) const {
    return with_retries([&] { return work(*engine.write(shard)); });
  }

  void invalidate(std::vector<std::string> cache_keys) const {
    if (cache != nullptr && !cache_keys.empty()) cache->invalidate(std::move(cache_keys));
  }
};

}  // namespace orderbase::sharded
