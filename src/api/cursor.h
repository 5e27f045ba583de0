#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "store/queries.h"

// A page's cursor is the key of its last element, bound to the query's filter and direction. The
// limit and the total may change from page to page. It refers to no state, so it outlives restarts.
namespace orderbase::api {

std::string make_cursor(const ListQuery& query, const OrderKey& last);
std::string make_cursor(const LedgerQuery& query, const LedgerKey& last);

// Both refuse a cursor that is damaged or comes from another query.
Result<OrderKey> read_cursor(const ListQuery& query, std::string_view cursor);
Result<LedgerKey> read_cursor(const LedgerQuery& query, std::string_view cursor);

}  // namespace orderbase::api
