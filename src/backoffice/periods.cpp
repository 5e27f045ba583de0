#include "backoffice/periods.h"

#include <chrono>
#include <cstdlib>
#include <numeric>

namespace orderbase::backoffice {

Span even_span(Timestamp time, Timestamp width, Timestamp offset) {
  const Timestamp start = time - ((time + offset) % width + width) % width;
  return {start, start + width};
}

Span month_span(Timestamp time, Timestamp offset) {
  namespace chrono = std::chrono;
  const chrono::sys_time<chrono::milliseconds> local{chrono::milliseconds(time + offset)};
  const chrono::year_month_day date(chrono::floor<chrono::days>(local));
  const auto start_of = [offset](chrono::year_month month) -> Timestamp {
    return chrono::sys_days(month / 1).time_since_epoch().count() * kDay - offset;
  };
  const chrono::year_month month = date.year() / date.month();
  return {start_of(month), start_of(month + chrono::months(1))};
}

Span Periods::around(Timestamp time) {
  if (!last_.has(time)) last_ = find(time);
  // Where clocks went back over midnight, a day's date came again after the next had begun.
  if (last_.end <= time) last_ = find(last_.end);
  return last_;
}

Span Periods::find(Timestamp time) const {
  if (period_ == Period::kMinute) return find_short(time, kMinute);
  if (period_ == Period::kFiveMinutes) return find_short(time, 5 * kMinute);
  if (period_ == Period::kHour) return find_short(time, kHour);

  // The days are counted at this moment's offset, and then found on the zone's own calendar.
  constexpr Timestamp kEpochAfterAMonday = 3 * kDay;
  const Timestamp offset = zone_.offset_at(time);
  const Span day = even_span(time, kDay, offset);
  const Span whole = period_ == Period::kDay ? day
                     : period_ == Period::kWeek
                         ? even_span(time, 7 * kDay, offset + kEpochAfterAMonday)
                         : month_span(time, offset);
  const auto start_of_day_at = [&](Timestamp bound) {
    return zone_.start_of_day(time, static_cast<int>((bound - day.start) / kDay));
  };
  return {start_of_day_at(whole.start), start_of_day_at(whole.end)};
}

// A change of the clocks by half an hour cuts an hour short.
Span Periods::find_short(Timestamp time, Timestamp width) const {
  const Timestamp offset = zone_.offset_at(time);
  const auto is_in_step = [&](Timestamp at) { return (zone_.offset_at(at) - offset) % width == 0; };
  const auto furthest_towards = [&](Timestamp end) {
    if (is_in_step(end)) return end;
    Timestamp reached = time;
    while (std::abs(end - reached) > 1) {
      const Timestamp middle = std::midpoint(reached, end);
      (is_in_step(middle) ? reached : end) = middle;
    }
    return reached;
  };
  const Span whole = even_span(time, width, offset);
  return {furthest_towards(whole.start), furthest_towards(whole.end - 1) + 1};
}

}  // namespace orderbase::backoffice
