// A time, a date or a duration, and on a second line a zone. The judge is the C library's calendar
// and its own reading of the zones.

#include <cstdlib>
#include <ctime>
#include <optional>

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "fuzz/fuzz.h"

namespace orderbase::fuzz {
namespace {

// In a shape, 0 is any digit, T and Z are also their other spellings, and + is either sign.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char given, char wanted) {
    if (wanted == '0') return given >= '0' && given <= '9';
    return given == wanted || (wanted == 'T' && (given == 't' || given == ' ')) ||
           (wanted == 'Z' && given == 'z') || (wanted == '+' && given == '-');
  });
}

int number_at(std::string_view text, std::size_t start, std::size_t size = 2) {
  return std::stoi(std::string(text.substr(start, size)));
}

std::optional<Timestamp> midnight_in_utc(std::string_view date) {
  if (!has_shape(date, "0000-00-00")) return std::nullopt;
  std::tm day{.tm_mday = number_at(date, 8),
              .tm_mon = number_at(date, 5) - 1,
              .tm_year = number_at(date, 0, 4) - 1900};
  const Timestamp seconds = timegm(&day);
  if (day.tm_mday != number_at(date, 8) || day.tm_mon != number_at(date, 5) - 1) return {};
  return seconds * 1000;
}

std::optional<Timestamp> expected_time(std::string_view text) {
  if (!has_shape(text.substr(0, 19), "0000-00-00T00:00:00")) return std::nullopt;
  std::string_view zone = text.substr(19);
  int milliseconds = 0;
  if (zone.starts_with('.')) {
    const std::size_t end = zone.find_first_not_of("0123456789", 1);
    if (end == 1 || end == std::string_view::npos) return std::nullopt;
    milliseconds = number_at(std::string(zone.substr(1, end - 1)) + "00", 0, 3);
    zone.remove_prefix(end);
  }
  if (has_shape(zone, "Z")) zone = "+00:00";
  const std::optional<Timestamp> midnight = midnight_in_utc(text.substr(0, 10));
  if (!midnight || !has_shape(zone, "+00:00") || number_at(zone, 1) > 23 ||
      number_at(zone, 4) > 59 || number_at(text, 11) > 23 || number_at(text, 14) > 59 ||
      number_at(text, 17) > 60)
    return std::nullopt;
  const int offset = (zone[0] == '-' ? -1 : 1) * (number_at(zone, 1) * 60 + number_at(zone, 4));
  const Timestamp minutes = number_at(text, 11) * 60 + number_at(text, 14) - offset;
  return *midnight + minutes * 60'000 + std::min(number_at(text, 17) * 1000 + milliseconds, 59'999);
}

void check_spelling(Timestamp time) {
  const std::time_t seconds = time / 1000;
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  REQUIRE(format_time(time) == fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z",
                                           utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday,
                                           utc.tm_hour, utc.tm_min, utc.tm_sec, time % 1000));
  REQUIRE(required(parse_time(format_time(time), "at")) == time);
}

// What the zone's clocks show, as if that were UTC.
Timestamp on_the_clock(Timestamp time, const TimeZone& zone) {
  setenv("TZ", (":" + zone.name()).c_str(), /*replace=*/1);
  tzset();
  const std::time_t seconds = time / 1000;
  std::tm local{};
  localtime_r(&seconds, &local);
  return time + local.tm_gmtoff * 1000;
}

void check_day(Timestamp time, const TimeZone& zone) {
  constexpr Timestamp kDayMs = 86'400'000;
  if (time < 3 * kDayMs) return;
  REQUIRE(time + zone.offset_at(time) == on_the_clock(time, zone));
  const Timestamp start = zone.start_of_day(time);
  const Timestamp day = on_the_clock(time, zone) / kDayMs;
  REQUIRE(start <= time && on_the_clock(start, zone) / kDayMs == day);
  REQUIRE(on_the_clock(start - 1, zone) / kDayMs < day);
}

void check_date(std::string_view text, const TimeZone& zone) {
  const Result<Timestamp> start = parse_time_or_date(text, zone, "from");
  const std::optional<Timestamp> midnight = midnight_in_utc(text);
  REQUIRE(start.has_value() == (midnight || expected_time(text)));
  if (!start) return check_refusal(start.error());
  if (!midnight) return REQUIRE(*start == expected_time(text));
  if (*start <= 0) return;
  // The first moment whose clock has reached that day, which a zone may even skip.
  REQUIRE(on_the_clock(*start, zone) >= *midnight && on_the_clock(*start - 1, zone) < *midnight);
}

void check_duration(std::string_view text) {
  const std::optional<Timestamp> duration = parse_duration(text);
  const std::size_t unit = text.empty() ? 4 : std::string_view("smhd").find(text.back());
  if (unit > 3 || text.size() == 1 || text.find_first_not_of("0123456789") != text.size() - 1)
    return REQUIRE(!duration);
  const double seconds =
      std::strtod(std::string(text).c_str(), nullptr) * std::array{1, 60, 3600, 86'400}[unit];
  REQUIRE(duration.has_value() == (seconds <= 36'500 * 86'400.0));
  REQUIRE(!duration || *duration == static_cast<Timestamp>(seconds) * 1000);
}

void check_times(std::string_view input) {
  const std::string_view text = take_line(input);
  const Result<TimeZone> named = TimeZone::named(input);
  named ? REQUIRE(named->name() == input) : check_refusal(named.error());
  const TimeZone zone = named.value_or(TimeZone());
  check_duration(text);
  check_date(text, zone);

  const Result<Timestamp> time = parse_time(text, "at");
  REQUIRE(time.has_value() == expected_time(text).has_value());
  if (!time) return check_refusal(time.error());
  REQUIRE(*time == expected_time(text));
  if (*time < 0 || *time > kLatestTime) return;
  check_spelling(*time);
  check_day(*time, zone);
}

Seeds time_seeds() {
  return {"2026-03-01T08:00:00Z\nUTC",
          "2024-02-29t23:59:60.123456+08:00\nAsia/Shanghai",
          "9999-12-31 23:59:59.999-00:00\nEurope/London",
          "2018-11-04\nAmerica/Sao_Paulo",  // its clocks skipped that midnight
          "2011-12-30\nPacific/Apia",       // and these that day
          "2023-11-05T05:30:00Z\nAmerica/Havana",
          "2006-10-29T02:45:00Z\nAmerica/St_Johns",
          "1970-01-05T00:00:00.5z\nAustralia/Lord_Howe",
          "36500d",
          "90m"};
}

}  // namespace

const Target kTimes{"times", check_times, time_seeds};

}  // namespace orderbase::fuzz
