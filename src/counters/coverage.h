#pragma once

#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "counters/queries.h"
#include "counters/steps.h"
#include "counters/tiers.h"

namespace orderbase::counters {

// The floors that a cleaner may raise at `now`. They lag the retention, so that no query that was
// accepted can lose its buckets while it reads them.
Floors floors_at(Timestamp now, const Retention& retention);

struct SeriesPlan {
  std::vector<Timestamp> edges;  // the start of each point, and the end of the last
  Span span;
};

struct TopPlan {
  Period period;
  std::vector<Span> spans;
};

// What can be answered at one moment, and from which buckets. The floors matter after a retention
// was made longer: what is gone stays gone.
class Coverage {
 public:
  Coverage(Timestamp now, const Retention& retention, const Floors& floors)
      : now_(now), retention_(retention), floors_(floors) {}

  Result<SeriesPlan> plan(const SeriesQuery& query) const;
  Result<TopPlan> plan(const Period& period, const Extent& extent) const;

 private:
  Timestamp kept_from(Step step) const;
  Timestamp kept_from(Tier tier) const;
  bool reaches(Step step, Timestamp from, const TimeZone& zone) const;
  std::string advice(const SeriesQuery& query, Timestamp from, Timestamp to) const;
  Timestamp finest_width_at(Timestamp time) const;
  void cover(Timestamp from, Timestamp to, Tier tier, std::vector<Span>& spans) const;

  Timestamp now_;
  Retention retention_;
  Floors floors_;
};

}  // namespace orderbase::counters
