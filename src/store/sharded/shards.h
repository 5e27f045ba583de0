#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "orders/order.h"
#include "store/sharded/cache.h"
#include "store/sharded/engine.h"
#include "store/sharded/failure.h"
#include "store/sharded/outbox.h"
#include "store/sharded/repair_notice.h"
#include "store/sharded/shape.h"

namespace orderbase::sharded {

// What every part of a sharded store works on.
struct Shards {
  Engine& engine;
  Cache* cache = nullptr;
  Shape shape;
  std::shared_ptr<Outbox> outbox = std::make_shared<Outbox>();
  std::shared_ptr<RepairNotice> repair_notice = std::make_shared<RepairNotice>();

  std::size_t size() const { return engine.shards(); }

  Shard of_slot(Slot slot) const { return slot * size() / kSlots; }
  Shard of_id(OrderId id) const { return of_slot(slot_of(id)); }
  Shard of_name(std::string_view name) const { return of_slot(slot_of(name)); }

  // These two call `work` again after a passing failure.
  template <typename Work>
  auto read(Shard shard, View view, const Work& work) const {
    return with_retries([&] { return work(*engine.read(shard, view)); });
  }

  template <typename Work>
  auto write(Shard shard, const Work& work) const {
    return with_retries([&] { return work(*engine.write(shard)); });
  }

  void forget(std::vector<std::string> cache_keys) const {
    if (cache != nullptr && !cache_keys.empty()) cache->forget(std::move(cache_keys));
  }
};

}  // namespace orderbase::sharded
