#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "store/queries.h"
#include "store/sharded/read/feed.h"
#include "store/sharded/summary/summaries.h"
#include "store/sharded/tables/heads.h"
#include "store/sharded/tables/shards.h"
#include "store/store.h"

// This folder compares the derived rows with the orders, and can repair them. A check runs on its
// caller's thread beside live writes, in steps that each read a bounded part of one shard. It does
// not count the relay's lag as a difference. A repair reads again under the shard's lock, and
// writes only the rows that are wrong. A crash loses the progress since the last checkpoint.
namespace orderbase::sharded {

// The settings and the running result of one check.
struct CheckContext {
  const Shards& shards;
  Heads& heads;
  bool repairs = false;
  std::optional<std::string> party;  // if set, check only this party's orders and rows
  std::stop_token stop;
  VerifyReport report;
  std::size_t rows_read = 0;

  // Records a difference. `problem` completes a sentence about the row, such as "is missing".
  void note(const Table& table, const Key& key, std::string_view problem, bool is_repaired);
  void add_to_totals(const Order& order);
  // Returns the range after `after`, limited to `party` if that is set. The table's keys must have
  // a party right after `prefix`.
  Range range_after(Key prefix, const Key& after) const;
};

// Reads rows of kOrders, kCopies or kStubs without their texts.
Rows read_order_keys(CheckContext& context, Shard shard, const Table& table, const Key& after,
                     std::size_t limit);
// Returns the ids in such rows, limited to the context's party if it has one.
std::vector<OrderId> ids_to_check(const CheckContext& context, const Rows& rows);

// Each step below starts after a key, or at the beginning if the key is empty. It returns the key
// to resume after, or nothing at the end.
using ResumeKey = std::optional<Key>;

// Checks that each seller's copy still has its order. A repair restores the order from the copy.
ResumeKey check_lost_orders(CheckContext& context, Shard shard, const Key& after);
// Replaces a document that cannot be read with its seller's copy, if that has the same version.
std::optional<Order> restore_damaged_order(const Shards& shards, OrderId id);
// Checks that the rows derived from the shard's orders exist and are right.
ResumeKey check_orders(CheckContext& context, Shard shard, const Key& after);
void check_orders(CheckContext& context, const std::vector<OrderId>& ids);
// In a check of one party, does the same for the orders in which only legs name that party.
ResumeKey check_leg_orders(CheckContext& context, Shard shard, const Key& after);
// Checks that the table has no row that no order accounts for.
ResumeKey check_orphans(CheckContext& context, Shard shard, const Table& table, const Key& after);
// Checks the tier's summaries against the tier below.
ResumeKey check_summaries(CheckContext& context, Shard shard, const SummaryTier& tier,
                          const Key& after);
// Checks the rows of kSummarized against the summaries.
ResumeKey check_extents(CheckContext& context, Shard shard, const Key& after);
// Checks that the shard's head agrees with its due orders and with its copy of the policy.
ResumeKey check_head(CheckContext& context, Shard shard, const Key& after);

// Runs a check, and resumes an interrupted one of the same kind. Throws a Failure.
VerifyReport run_verify(CheckContext context, const VerifyOptions& options, const Feed& feed,
                        Meta& meta);

}  // namespace orderbase::sharded
