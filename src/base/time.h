#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace orderbase {

// Milliseconds since 1970-01-01T00:00:00Z.
using Timestamp = std::int64_t;

inline constexpr Timestamp kLatestTime = 253'402'300'799'999;  // the end of the year 9999

using Clock = std::function<Timestamp()>;
Timestamp system_time();

// A date and a time of day as a wall clock shows them.
struct CivilTime {
  int year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int millisecond = 0;

  // False for 30 February or 25 o'clock.
  bool exists() const;
};

// An IANA time zone; UTC by default. Cheap to copy.
class TimeZone {
 public:
  TimeZone() = default;
  static Result<TimeZone> named(std::string_view name, std::string_view param = "tz");

  std::string name() const;

  // A time that daylight saving skips gives the instant of the change. One that it repeats gives
  // the earlier instant.
  Timestamp to_timestamp(const CivilTime& time) const;
  // The start of the day that lies `days_later` after the one that `time` is in.
  Timestamp start_of_day(Timestamp time, int days_later = 0) const;
  // Returns how far the zone is ahead of UTC at `time`.
  Timestamp offset_at(Timestamp time) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

// Reads RFC 3339, dropping digits past the millisecond. Errors name `param`.
Result<Timestamp> parse_time(std::string_view text, std::string_view param);
// Reads RFC 3339 or a date, which means the start of that day in `zone`.
Result<Timestamp> parse_time_or_date(std::string_view text, const TimeZone& zone,
                                     std::string_view param);

// Reads a whole number of s, m, h or d, such as 90d, of up to 36500d.
std::optional<Timestamp> parse_duration(std::string_view text);

// Formats as 2026-03-01T08:00:00.000Z.
std::string format_time(Timestamp time);
// time_to_chars() writes the same text, of this length, and returns its end.
inline constexpr std::size_t kTimeTextBytes = 24;
char* time_to_chars(char* out, Timestamp time);

}  // namespace orderbase
