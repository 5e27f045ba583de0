#pragma once

#include <string>
#include <string_view>

#include "backoffice/queries.h"
#include "base/result.h"
#include "counters/queries.h"
#include "orders/policy.h"
#include "store/queries.h"

// A page's cursor is the key of its last element, bound to the query's filter and direction. The
// `limit` and `total` parameters may change between pages. A cursor refers to no state in the
// server, so it survives restarts.
namespace orderbase::api {

std::string make_cursor(const ListQuery& query, const OrderKey& last);
std::string make_cursor(const LedgerQuery& query, const LedgerKey& last);
std::string make_cursor(const AccountQuery& query, const AccountKey& last);
std::string make_cursor(const Rule& last);
std::string make_cursor(const backoffice::SearchQuery& query, const backoffice::SortKey& last);
std::string make_cursor(counters::Collection collection, std::string_view last);

// These refuse a cursor that is damaged or comes from another query.
Result<OrderKey> read_cursor(const ListQuery& query, std::string_view cursor);
Result<LedgerKey> read_cursor(const LedgerQuery& query, std::string_view cursor);
Result<AccountKey> read_cursor(const AccountQuery& query, std::string_view cursor);
Result<std::string> read_rule_cursor(std::string_view cursor);
Result<backoffice::SortKey> read_cursor(const backoffice::SearchQuery& query,
                                        std::string_view cursor);
Result<std::string> read_cursor(counters::Collection collection, std::string_view cursor);

}  // namespace orderbase::api
