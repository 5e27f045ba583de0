#pragma once

#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "counters/queries.h"
#include "counters/tiers.h"

namespace orderbase::counters {

// Returns the floors that may be cleaned up to at `now`. They lag behind the retention, so that an
// accepted query cannot lose its buckets while it reads them.
Floors floors_at(Timestamp now, const Retention& retention);

struct SeriesPlan {
  std::vector<Timestamp> edges;  // the start of each point, and the end of the last
  BucketRange range;
};

struct TopPlan {
  Period period;
  std::vector<BucketRange> ranges;
};

// Decides whether a query is within the retention, and which buckets answer it. It also checks the
// floors, because making a retention longer does not bring back deleted buckets.
class QueryPlanner {
 public:
  QueryPlanner(Timestamp now, const Retention& retention, const Floors& floors)
      : now_(now), retention_(retention), floors_(floors) {}

  Result<SeriesPlan> plan(const SeriesQuery& query) const;
  Result<TopPlan> plan(const Period& period, const Extent& extent) const;

 private:
  Timestamp kept_from(Step step) const;
  Timestamp kept_from(Tier tier) const;
  bool reaches(Step step, Timestamp from, const TimeZone& zone) const;
  std::string advice(const SeriesQuery& query, Timestamp from, Timestamp to) const;
  Timestamp finest_width_at(Timestamp time) const;
  void cover(Timestamp from, Timestamp to, Tier tier, std::vector<BucketRange>& ranges) const;

  Timestamp now_;
  Retention retention_;
  Floors floors_;
};

}  // namespace orderbase::counters
