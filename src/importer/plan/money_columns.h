#pragma once

#include <vector>

#include "base/result.h"
#include "importer/plan/candidates.h"
#include "importer/plan/mapping.h"

namespace orderbase::importer {

// "Amount" or "Refunded" may be the item's, the order's or the whole basket's. Most orders read
// well enough either way, so one that puts it in doubt stops them all, with the options that
// settle it. A column that the user chose is not doubted.
Result<> check_money_columns(const std::vector<Candidate>& group, const Mapping& mapping);

}  // namespace orderbase::importer
