#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "store/facts.h"
#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/shards.h"
#include "store/store.h"

namespace orderbase::sharded {

// The orders that one transaction has read, with the effects of the commands that it has decided.
// Nothing reaches the database before write().
class WriteSet final : private FactSource {
 public:
  // Reads the orders and refs that the commands name. `last_sequence` is the highest sequence that
  // this process has seen in any shard, which keeps ids rising across shards.
  WriteSet(Transaction& transaction, const std::vector<const Command*>& commands,
           const Lifecycle& lifecycle, std::atomic<std::uint64_t>& last_sequence);

  // Decides one command, and adds the size of its stored order to `loaded_bytes`. A check of funds
  // is refused unless the relay has caught up on this shard.
  Result<Outcome> execute(const Command& command, const Batch& batch, bool is_caught_up,
                          Timestamp now, std::size_t& loaded_bytes);

  std::size_t savepoint() const { return undo_log_.size(); }
  void roll_back(std::size_t savepoint);
  bool knows(OrderId id) const { return orders_.contains(id); }

  // Writes the decided changes without committing, and returns the orders that it wrote.
  std::vector<RecentOrders::Entry> write(const SummaryShape& shape);

  // Returns the cache keys to invalidate. They include those of unchanged orders, because an
  // earlier try of the command may have committed without invalidating them.
  std::vector<std::string> cache_keys() const;

 private:
  using RefKey = std::tuple<std::string, std::string, std::string>;

  struct Entry {
    std::shared_ptr<const Order> order;
    std::size_t bytes = 0;
    std::uint32_t stored_version = 0;
  };

  struct UndoRecord {
    std::shared_ptr<const Order> before;  // null for a new order
    std::shared_ptr<const Order> after;
  };

  std::optional<StoredOrder> find(OrderId id) override;
  std::optional<StoredOrder> find_by_ref(const FullRef& ref) override;
  Funds funds_of(const GuardedAccounts& accounts) override;

  Decimal balance_of(const std::string& buyer, const std::string& symbol);
  void apply(std::shared_ptr<const Order> order, std::size_t bytes);
  void track_spending(const Order* before, const Order* after);

  Transaction* transaction_;
  const Lifecycle* lifecycle_;
  std::atomic<std::uint64_t>* last_sequence_;
  OrderLoader loader_;
  std::map<RefKey, OrderId, std::less<>> refs_;
  std::map<OrderId, Entry> orders_;
  std::vector<UndoRecord> undo_log_;
  bool checks_funds_ = false;
  bool is_caught_up_ = false;  // for the command being decided
  std::map<std::string, std::vector<Balance>> stored_balances_;
  std::map<std::pair<std::string, std::string>, Decimal> spent_;  // by buyer and symbol
};

}  // namespace orderbase::sharded
