#pragma once

#include <initializer_list>
#include <vector>

#include "api/query.h"
#include "backoffice/queries.h"
#include "base/result.h"
#include "base/time.h"

namespace orderbase::api {

// Those of a filter, and then the others.
std::vector<Accepted> search_parameters(std::initializer_list<Accepted> others = {});

// `zone` is that of dates, unless the query names one.
Result<backoffice::Filter> read_search_filter(const Query& query, const TimeZone& zone);

}  // namespace orderbase::api
