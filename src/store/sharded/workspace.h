#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "orders/decide.h"
#include "store/sharded/portion.h"
#include "store/sharded/shards.h"
#include "store/sharded/shelf.h"
#include "store/store.h"

namespace orderbase::sharded {

// One transaction's view of a shard's orders, with the commands that it has decided so far.
class Workspace {
 public:
  // Reads what the commands are about. `last_sequence` is the highest that this process knows of in
  // any shard, which keeps ids rising across them.
  Workspace(Transaction& transaction, const std::vector<const Command*>& commands,
            const Lifecycle& lifecycle, std::atomic<std::uint64_t>& last_sequence);

  // Counts the stored order that it is about in `weight`.
  Result<Outcome> execute(const Command& command, const Batch& batch, Relayed relayed,
                          Timestamp now, std::size_t& weight);

  std::size_t savepoint() const { return steps_.size(); }
  void roll_back(std::size_t savepoint);
  bool knows(OrderId id) const { return orders_.contains(id); }

  // Writes what has been decided, but does not commit. Returns the orders that it wrote.
  std::vector<Outbox::Letter> write(const Shape& shape);

  // Also those of the orders that a command left unchanged: an earlier try may have committed.
  std::vector<std::string> cache_keys() const;

 private:
  using RefKey = std::tuple<std::string, std::string, std::string>;

  struct Entry {
    std::shared_ptr<const Order> order;
    std::size_t bytes = 0;
    std::uint32_t stored_version = 0;
  };

  struct Step {
    std::shared_ptr<const Order> before;  // null for a new order
    std::shared_ptr<const Order> after;
  };

  const Entry* find(OrderId id);
  const Entry* find_subject(const Command& command);
  Funds funds_of(const GuardedAccounts& accounts, Relayed relayed);
  Decimal balance_of(const std::string& buyer, const std::string& symbol);
  void apply(std::shared_ptr<const Order> order, std::size_t bytes);
  void move_money(const Order* before, const Order* after);

  Transaction* transaction_;
  const Lifecycle* lifecycle_;
  std::atomic<std::uint64_t>* last_sequence_;
  Shelf shelf_;
  std::map<RefKey, OrderId, std::less<>> refs_;
  std::map<OrderId, Entry> orders_;
  std::vector<Step> steps_;
  bool checks_funds_ = false;
  std::map<std::string, std::vector<Balance>> stored_balances_;
  std::map<std::pair<std::string, std::string>, Decimal> spent_;  // by buyer and symbol
};

}  // namespace orderbase::sharded
