#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/embedded/view.h"
#include "store/queries.h"

// Balances and entries, as OrderReader describes them.
namespace orderbase::embedded {

std::vector<Balance> read_balances(const View& view, std::string_view party,
                                   std::optional<Timestamp> before);
Decimal read_balance(const View& view, std::string_view party, const std::string& symbol);
LedgerPage read_entries(const View& view, const LedgerQuery& query);

}  // namespace orderbase::embedded
