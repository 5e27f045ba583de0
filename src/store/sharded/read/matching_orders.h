#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "store/queries.h"
#include "store/sharded/tables/shards.h"

// What lists by ref and by tag share. Their rows lead to orders in any shard, which may have
// changed since the relay wrote those rows.
namespace orderbase::sharded {

// Whether an order with these parties can match the filter.
bool matches_parties(const OrderFilter& filter, const std::string& buyer,
                     const std::string& seller);

// Loads the orders, and visits those that match in the order of `keys`, until `visit` returns
// false.
void visit_matches(const Shards& shards, const OrderFilter& filter, std::span<const OrderKey> keys,
                   const std::function<bool(Order)>& visit);

// Adds the matching orders to the page, and sets `has_more` at the first one that does not fit.
void fill_page(const Shards& shards, const ListQuery& query, std::span<const OrderKey> keys,
               PageBudget& budget, OrderPage& page);

using CountsByValue = std::map<std::string, std::uint64_t>;
std::vector<Count> counts_in(const CountsByValue& by_value);

}  // namespace orderbase::sharded
