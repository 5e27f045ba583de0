#pragma once

#include <vector>

#include "backoffice/queries.h"
#include "base/expectations.h"
#include "store/model/model.h"

// What a search and a report must say, stated a second time and as plainly as possible. Text must
// be ASCII or without case, and details must have strings only, none with an escape.
namespace orderbase::backoffice {

// All that match, in the query's order, whatever its page.
std::vector<OrderId> plain_search(const Orders& orders, const SearchQuery& query);
Lines plain_report(const Orders& orders, const ReportQuery& query);

}  // namespace orderbase::backoffice
