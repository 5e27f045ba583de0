#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "store/queries.h"
#include "store/sharded/heads.h"
#include "store/sharded/shards.h"
#include "store/sharded/summaries.h"

// The steps of a verify, each of which reads a bounded part of one shard. They run beside live
// writes, and take no lag of the relay for a difference. A repair looks again under the shard's
// lock, and writes only the rows that are wrong.
namespace orderbase::sharded {

struct Inspection {
  const Shards& shards;
  Heads& heads;
  bool repairs = false;
  std::optional<std::string> party;  // only its orders, lists and ledger
  std::stop_token stop;
  VerifyReport report;
  std::size_t rows_read = 0;

  // `problem` follows the row's name: "is missing".
  void note(const Table& table, const Key& key, std::string_view problem, bool is_repaired);
  void add_to_totals(const Order& order);
  // Of the parties that it is about, for a table whose keys start with one after `prefix`.
  Range range_after(Key prefix, const Key& after) const;
};

// Rows of kOrders or kCopies without their documents, and the ids of those that it is about.
Rows read_order_keys(Inspection& inspection, Shard shard, const Table& table, const Key& after,
                     std::size_t limit);
std::vector<OrderId> ids_to_inspect(const Inspection& inspection, const Rows& rows);

// Each goes on after a key, or starts with an empty one. It returns the key to go on after, or
// nothing at the end.
using Onward = std::optional<Key>;

// That the orders of the shard's copies were not deleted. A repair brings them back from there.
Onward inspect_lost_orders(Inspection& inspection, Shard shard, const Key& after);
// Replaces a document that cannot be read with its seller's copy, if that has the same version.
std::optional<Order> restore_damaged_order(const Shards& shards, OrderId id);
// That the rows which follow from the shard's orders are there, and right.
Onward inspect_orders(Inspection& inspection, Shard shard, const Key& after);
void inspect_orders(Inspection& inspection, const std::vector<OrderId>& ids);
// That the table has no other rows.
Onward inspect_strays(Inspection& inspection, Shard shard, const Table& table, const Key& after);
// That the tier's summaries are those of the tier below.
Onward inspect_summaries(Inspection& inspection, Shard shard, const Tier& tier, const Key& after);
Onward inspect_reaches(Inspection& inspection, Shard shard, const Key& after);

}  // namespace orderbase::sharded
