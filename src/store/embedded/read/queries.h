#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/embedded/read/snapshot.h"
#include "store/queries.h"
#include "store/ref_search.h"

// The queries of Store, whose headers describe them.
namespace orderbase::embedded {

OrderPage list_orders(const StoreView& view, const ListQuery& query);
std::vector<Count> count_orders(const StoreView& view, const OrderFilter& filter, CountBy by);
std::vector<OrderId> read_due_orders(const StoreView& view, Timestamp now, std::size_t limit);

std::vector<Balance> read_balances(const StoreView& view, std::string_view party,
                                   std::optional<Timestamp> before);
// One account's balance less its holds.
Decimal read_available(const StoreView& view, std::string_view party, const std::string& symbol);
// The view must be a snapshot's.
AccountPage read_accounts(const StoreView& view, const AccountQuery& query);
LedgerPage read_entries(const StoreView& view, const LedgerQuery& query);

std::vector<OtherBuyer> read_other_buyers(const StoreSnapshot& snapshot,
                                          std::span<const RefKey> keys);

}  // namespace orderbase::embedded
