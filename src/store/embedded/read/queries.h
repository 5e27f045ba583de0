#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/embedded/read/snapshot.h"
#include "store/queries.h"
#include "store/ref_search.h"

// The queries of OrderReader and RefSearch, whose headers describe them.
namespace orderbase::embedded {

OrderPage list_orders(const StoreView& view, const ListQuery& query);
std::vector<Count> count_orders(const StoreView& view, const OrderFilter& filter, CountBy by);

std::vector<Balance> read_balances(const StoreView& view, std::string_view party,
                                   std::optional<Timestamp> before);
Decimal read_balance(const StoreView& view, std::string_view party, const std::string& symbol);
LedgerPage read_entries(const StoreView& view, const LedgerQuery& query);

std::vector<OtherBuyer> read_other_buyers(const StoreView& view, std::span<const RefKey> keys);

}  // namespace orderbase::embedded
