#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/queries.h"
#include "store/ref_search.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/summary/summaries.h"
#include "store/sharded/tables/shards.h"

// This folder answers queries: orders by id, lists, counts, accounts and the change feed. The code
// runs on its caller's thread, blocks on the databases and throws a Failure. It writes only to the
// cache, so a crash loses nothing.
namespace orderbase::sharded {

// These two use the cache, if there is one.
Order read_order(const Shards& shards, OrderId id);
// A list is cached only if it is a party's newest orders, with no filter and no total.
OrderPage read_list(const Shards& shards, const ListQuery& query);

std::vector<Count> read_counts(const Shards& shards, const OrderFilter& filter, CountBy by);

// These two take a filter without a ref or a tag, and read one shard.
OrderPage list_by_party(const Shards& shards, const ListQuery& query);
std::vector<Count> count_by_party(const Shards& shards, const OrderFilter& filter, CountBy by);

// These two read the ref's shard, or the buyer's if the filter names one, and then the shards of
// the orders that they find.
OrderPage list_by_ref(const Shards& shards, const ListQuery& query);
std::vector<Count> count_by_ref(const Shards& shards, const OrderFilter& filter, CountBy by);

// These two read the tag's shard, and a list then reads the shards of the orders on its page.
OrderPage list_by_tag(const Shards& shards, const ListQuery& query);
std::vector<Count> count_by_tag(const Shards& shards, const OrderFilter& filter, CountBy by);

// The session must be a snapshot or a transaction on the party's shard.
std::vector<Balance> read_balances(Session& session, const std::string& party,
                                   std::optional<Timestamp> before);
LedgerPage read_entries(Session& session, const LedgerQuery& query);
// Joins the totals of a party's ledger and of its holds.
std::vector<Balance> balances_from(GroupTotals sums, GroupTotals held);
// Merges the shards' accounts. Each party's accounts come from one snapshot.
AccountPage read_accounts(const Shards& shards, const AccountQuery& query);

// Reads only the refs' shards.
std::vector<OtherBuyer> read_other_buyers(const Shards& shards, std::span<const RefKey> keys);

}  // namespace orderbase::sharded
