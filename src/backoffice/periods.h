#pragma once

#include <utility>

#include "backoffice/queries.h"
#include "base/time.h"

namespace orderbase::backoffice {

inline constexpr Timestamp kMinute = 60'000;
inline constexpr Timestamp kHour = 60 * kMinute;
inline constexpr Timestamp kDay = 24 * kHour;

// From its start, up to but without its end.
struct Span {
  Timestamp start = 0;
  Timestamp end = 0;

  bool has(Timestamp time) const { return start <= time && time < end; }
};

// Of a clock that is always `offset` ahead of UTC.
Span even_span(Timestamp time, Timestamp width, Timestamp offset);
Span month_span(Timestamp time, Timestamp offset);

// Divides time into a report's periods.
class Periods {
 public:
  Periods(Period period, TimeZone zone) : period_(period), zone_(std::move(zone)) {}

  Span around(Timestamp time);

 private:
  Span find(Timestamp time) const;
  Span find_short(Timestamp time, Timestamp width) const;

  Period period_;
  TimeZone zone_;
  Span last_;  // neighbours in a scan mostly share one
};

}  // namespace orderbase::backoffice
