#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "store/facts.h"
#include "store/sharded/derived_rows.h"
#include "store/sharded/tables/journal.h"
#include "store/sharded/tables/shards.h"
#include "store/sharded/write/named_orders.h"
#include "store/sharded/write/sub_batch.h"
#include "store/store.h"

namespace orderbase::sharded {

// The orders that one transaction has read, with the effects of the commands that it has decided.
// Nothing reaches the database before write().
class WriteSet final : private FactSource {
 public:
  // Reads the orders and refs that the commands name. `last_sequence` is the highest sequence that
  // this process has seen in any shard, which keeps ids rising across shards.
  WriteSet(const Shards& shards, Shard shard, Transaction& transaction,
           const std::vector<const Command*>& commands, std::atomic<std::uint64_t>& last_sequence);

  // Decides one command, and adds the size of its stored order to `loaded_bytes`. A guard refuses
  // it unless the relay has caught up on this shard.
  Result<Outcome> execute(const Command& command, const DecisionContext& context, CatchUp catch_up,
                          std::size_t& loaded_bytes);
  // Whether the last command was refused only because no catch-up has been tried.
  bool needs_catch_up() const { return needs_catch_up_; }

  std::size_t savepoint() const { return undo_log_.size(); }
  void roll_back(std::size_t savepoint);
  // Returns null unless the order exists, and a command has named or created it.
  const std::string* buyer_of(OrderId id) const;

  // Writes the decided changes without committing, and returns the orders that it wrote.
  std::vector<RecentOrders::Entry> write();

  // Returns the cache keys to invalidate. They include those of unchanged orders, because an
  // earlier try of the command may have committed without invalidating them.
  std::vector<std::string> cache_keys() const;

 private:
  using AccountName = std::pair<std::string, std::string>;  // a buyer and a symbol

  struct Entry {
    std::shared_ptr<const Order> order;
    std::size_t bytes = 0;
    std::shared_ptr<const Order> stored;  // null for a new order
  };

  struct UndoRecord {
    std::shared_ptr<const Order> before;  // null for a new order
    std::shared_ptr<const Order> after;
    std::vector<std::pair<AccountName, Decimal>> changes_before;  // of those that it has added to
  };

  std::size_t find(OrderId id, std::optional<Order>& found) override;
  std::size_t find_by_ref(const RefKeyView& ref, std::optional<Order>& found) override;
  Result<Decimal> available(const Guard& guard, const Order& order) override;

  Decimal stored_available(const std::string& buyer, const std::string& symbol);
  void add_up_changes();
  void apply(std::shared_ptr<const Order> order);
  Change change_of(const Entry& entry) const;

  const Shards* shards_;
  Shard shard_;
  Transaction* transaction_;
  std::atomic<std::uint64_t>* last_sequence_;
  NamedOrders named_;
  std::map<OrderId, Entry> orders_;
  std::vector<UndoRecord> undo_log_;
  CatchUp catch_up_ = CatchUp::kNone;  // for the command being decided
  bool needs_catch_up_ = false;
  std::map<std::string, std::vector<Balance>> stored_balances_;
  // What the first `added_records_` of the undo log do to their buyers' `available`. Only a guard
  // brings this up to date, so other writes pay nothing for it.
  std::map<AccountName, Decimal> changes_;
  std::size_t added_records_ = 0;
};

}  // namespace orderbase::sharded
