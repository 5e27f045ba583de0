#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backoffice/periods.h"
#include "backoffice/rollups.h"
#include "backoffice/snapshot.h"

namespace orderbase::backoffice {

// A range of time that is added to a period or subtracted from it. A month in another zone, for
// example, is a stored month with some hours added at one end and taken off at the other.
struct TimeSlice {
  Timestamp period = 0;  // its start
  Span span;
  std::optional<Tier> tier;  // whose whole buckets it is made of; without one, the orders are read
  Sign sign = Sign::kPlus;
};

struct RollupPlan {
  const Rollup* rollup;
  std::optional<std::string> name;  // the one buyer, seller or SKU that the filter wants
  std::vector<TimeSlice> slices;
};

// Nothing if no rollup can answer, or a scan is likely to be quicker.
std::optional<RollupPlan> plan_by_rollup(const Snapshot& snapshot, const ReportQuery& query,
                                         std::optional<Periods> periods);

}  // namespace orderbase::backoffice
