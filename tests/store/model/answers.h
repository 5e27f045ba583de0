#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/model/model.h"
#include "store/queries.h"

// The answers expected of a store that holds these orders, computed by scanning all of them.
namespace orderbase::answers {

OrderPage list(const Orders& orders, const ListQuery& query);
std::vector<Count> counts(const Orders& orders, const OrderFilter& filter, CountBy by);
std::vector<Balance> balances(const Orders& orders, const std::string& party,
                              std::optional<Timestamp> before);
AccountPage accounts(const Orders& orders, const AccountQuery& query);
LedgerPage entries(const Orders& orders, const LedgerQuery& query);

}  // namespace orderbase::answers
