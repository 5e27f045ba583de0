#include "importer/values/times.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "base/text.h"
#include "importer/values/cells.h"
#include "importer/values/scanner.h"
#include "importer/values/zones.h"

namespace orderbase::importer {
namespace {

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

// A time whose date parts have not been assigned to day, month and year yet.
struct ScannedTime {
  std::array<std::string_view, 3> date;  // digits, or a month's name
  CivilTime clock;
  std::string_view zone;
};

// Returns the position, from 1, of the name that starts with `word` of at least three letters, or
// 0.
int number_among(std::span<const std::string_view> names, std::string_view word) {
  const std::string start = lower_case(word);
  const auto found = std::ranges::find_if(
      names, [&](std::string_view name) { return start.size() >= 3 && name.starts_with(start); });
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

void skip_separators(Scanner& in) {
  while (in.take_any("-/.,") || in.take_space() || in.take("年") || in.take("月")) {
  }
}

bool scan_date(Scanner& in, ScannedTime& time) {
  if (Scanner ahead = in; number_among(kWeekdays, ahead.letters()) > 0) in = ahead;
  for (std::string_view& part : time.date) {
    if (in.rest().starts_with('-') && &part == time.date.data()) return false;
    skip_separators(in);
    part = in.digits();
    if (part.size() == 8 && &part == time.date.data()) {
      time.date = {part.substr(0, 4), part.substr(4, 2), part.substr(6)};
      return true;
    }
    if (part.empty()) {
      part = in.letters();
    } else if (Scanner ahead = in; is_among(ahead.letters(), "st nd rd th")) {
      in = ahead;
    }
    if (part.empty()) return false;
  }
  in.take("日");
  return true;
}

bool scan_clock_digits(Scanner& in, CivilTime& clock) {
  const std::string_view first = in.digits();
  if (first.size() == 6) {
    clock.hour = number_of(first.substr(0, 2), 2, 2);
    clock.minute = number_of(first.substr(2, 2), 2, 2);
    clock.second = number_of(first.substr(4), 2, 2);
    return true;
  }
  clock.hour = number_of(first, 1, 2);
  if (Scanner ahead = in; ahead.take_space() && is_among(ahead.letters(), "AM am PM pm")) {
    return clock.hour >= 0;
  }
  if (!in.take_any(":.") && !in.take("时")) return false;
  clock.minute = number_of(in.digits(), 2, 2);
  if ((in.take_any(":.") || in.take("分")) && !in.at_end()) {
    clock.second = number_of(in.digits(), 2, 2);
    if (in.take_any(".,")) {
      clock.millisecond = number_of((std::string(in.digits()) + "00").substr(0, 3), 3, 3);
    }
    in.take("秒");
  }
  return std::min({clock.hour, clock.minute, clock.second, clock.millisecond}) >= 0;
}

bool scan_clock(Scanner& in, CivilTime& clock) {
  bool is_morning = in.take("上午");
  bool is_afternoon = in.take("下午");
  in.take_spaces();
  if (!scan_clock_digits(in, clock)) return false;
  in.take_spaces();
  is_morning = is_morning || in.take("AM") || in.take("am") || in.take("a.m.");
  is_afternoon = is_afternoon || in.take("PM") || in.take("pm") || in.take("p.m.");
  if (!is_morning && !is_afternoon) return true;
  if (clock.hour > 12) return is_afternoon;
  clock.hour = clock.hour % 12 + (is_afternoon ? 12 : 0);
  return true;
}

// Scans the date command's format, Thu Mar 14 10:00:00 UTC 2024, where scan_date() has taken the
// hour for the year.
std::optional<ScannedTime> scan_with_year_last(std::string_view text, ScannedTime time) {
  const std::string_view rest = text.substr(time.date[2].data() - text.data());
  const std::size_t space = rest.rfind(' ');
  if (space == std::string_view::npos || is_digit(time.date[0].front())) return std::nullopt;
  time.date[2] = rest.substr(space + 1);
  Scanner in(rest.substr(0, space));
  if (time.date[2].size() != 4 || !parse_unsigned(time.date[2]) || !scan_clock(in, time.clock)) {
    return std::nullopt;
  }
  time.zone = trimmed(in.rest());
  return time;
}

std::optional<ScannedTime> scan_time(std::string_view text) {
  Scanner in(text);
  ScannedTime time;
  if (!scan_date(in, time)) return std::nullopt;
  if (in.at_end()) return time;
  if (in.rest().starts_with(':')) return scan_with_year_last(text, time);
  if (Scanner ahead = in;
      ahead.take_space() && ahead.digits().empty() && names_a_zone(ahead.rest())) {
    time.zone = ahead.rest();
    return time;
  }
  in.take_any("Tt,_");
  in.take_spaces();
  in.take("at ");
  if (!scan_clock(in, time.clock)) return std::nullopt;
  time.zone = trimmed(in.rest());
  return time;
}

std::optional<CivilTime> in_order(const ScannedTime& time, DateOrder order) {
  constexpr std::array<std::array<std::size_t, 3>, 3> kPositions{{{2, 1, 0}, {2, 0, 1}, {0, 1, 2}}};
  constexpr int kFirstYearOfLastCentury = 70;
  const auto [year, month, day] = kPositions[static_cast<std::size_t>(order)];
  CivilTime civil = time.clock;
  civil.year = number_of(time.date[year], 4, 4);
  if (const int short_year = number_of(time.date[year], 2, 2); short_year >= 0) {
    civil.year = short_year + (short_year < kFirstYearOfLastCentury ? 2000 : 1900);
  }
  civil.month = is_digit(time.date[month].front()) ? number_of(time.date[month], 1, 2)
                                                   : number_among(kMonths, time.date[month]);
  civil.day = number_of(time.date[day], 1, 2);
  return civil.year > 0 && civil.exists() ? std::optional(civil) : std::nullopt;
}

// Returns the order if the date alone shows it. Spreadsheets write 15-Jan-25 with the day first.
std::optional<DateOrder> evident_order(const ScannedTime& time) {
  if (!is_digit(time.date[0].front())) return DateOrder::kMdy;
  if (time.date[0].size() == 4) return DateOrder::kYmd;
  if (!is_digit(time.date[1].front())) return DateOrder::kDmy;
  return std::nullopt;
}

// Returns the orders that give a valid date, and one of those dates.
std::pair<DateOrderHint, std::optional<CivilTime>> try_every_order(const ScannedTime& time) {
  DateOrderHint hint;
  std::optional<CivilTime> last;
  for (const DateOrder order : {DateOrder::kDmy, DateOrder::kMdy, DateOrder::kYmd}) {
    const std::optional<CivilTime> civil = in_order(time, order);
    if (!civil) continue;
    hint.fitting.set(static_cast<std::size_t>(order));
    if (last && std::tie(last->year, last->month, last->day) !=
                    std::tie(civil->year, civil->month, civil->day)) {
      hint.is_ambiguous = true;
    }
    last = civil;
  }
  return {hint, last};
}

// The number of digits gives the unit, for the years 1973 to 2286.
std::optional<Timestamp> read_unix_time(std::string_view text) {
  Scanner in(text);
  const std::string_view whole = in.digits();
  const std::string_view fraction = in.take(".") ? in.digits() : "";
  const bool has_a_unit = whole.size() >= 9 && whole.size() <= 19 && whole.size() % 3 != 2;
  if (!in.at_end() || !has_a_unit || whole.front() == '0') return std::nullopt;
  // 202501151741 is a date and a time, although it would also be milliseconds in 1976.
  if (whole.size() == 12 && whole.starts_with("20")) return std::nullopt;
  const std::string digits = std::string(whole).append(fraction).append("000");
  return parse_unsigned(digits.substr(0, 12 + whole.size() % 3));
}

// Formats a spreadsheet's serial date, which counts days since 30 December 1899, for the years 1990
// to 2099. The fraction is the time of day, and is rounded to the second.
std::optional<std::string> spell_serial_time(std::string_view text) {
  constexpr int kFirstDay = 32'874;
  constexpr int kLastDay = 73'050;
  constexpr Timestamp kUnixEpochDay = 25'569;
  constexpr Timestamp kSecondsADay = 86'400;
  constexpr Timestamp kBillion = 1'000'000'000;
  Scanner in(text);
  const int day = number_of(in.digits(), 5, 5);
  if (day < kFirstDay || day > kLastDay) return std::nullopt;
  std::string fraction(in.take_any(".,") ? in.digits() : "");
  if (!in.at_end()) return std::nullopt;
  fraction.resize(9, '0');
  const Timestamp second = (number_of(fraction, 9, 9) * kSecondsADay + kBillion / 2) / kBillion;
  std::string local = format_time(((day - kUnixEpochDay) * kSecondsADay + second) * 1000);
  local.pop_back();  // the Z
  return local;
}

// Turns 20250115174100 into 20250115 174100.
std::string spread_out(std::string_view text) {
  std::string spread(text);
  if (text.size() == 12) spread += "00";
  return spread.insert(8, " ");
}

}  // namespace

std::optional<DateOrder> date_order_named(std::string_view name) {
  const auto* found = std::ranges::find(kDateOrderNames, name);
  if (found == kDateOrderNames.end()) return std::nullopt;
  return static_cast<DateOrder>(found - kDateOrderNames.begin());
}

Result<Timestamp> read_time(std::string_view text, const TimeNotation& notation,
                            std::string_view field) {
  if (text.ends_with('Z')) {
    if (Result<Timestamp> standard = parse_time(text, field)) return standard;
  }
  if (const std::optional<Timestamp> unix_time = read_unix_time(text)) return *unix_time;
  if (const std::optional<std::string> local = spell_serial_time(text))
    return read_time(*local, notation, field);
  const bool is_compact = (text.size() == 12 || text.size() == 14) && parse_unsigned(text);
  const std::string spread = is_compact ? spread_out(text) : "";
  const std::optional<ScannedTime> time = scan_time(is_compact ? spread : text);
  if (!time) return bad_value(field, text, "is not a time such as 2025-01-31 17:41:00");

  std::optional<DateOrder> order = evident_order(*time);
  if (!order) order = notation.order;
  const auto [hint, civil] =
      order ? std::pair(DateOrderHint(), in_order(*time, *order)) : try_every_order(*time);
  if (!civil) return bad_value(field, text, "is not a time that exists");
  if (hint.is_ambiguous) return bad_value(field, text, "could be two dates. Give --date-order");

  if (time->zone.empty()) {
    return notation.offset ? TimeZone().to_timestamp(*civil) - *notation.offset
                           : notation.zone.to_timestamp(*civil);
  }
  if (const std::optional<Timestamp> at = in_zone(*civil, time->zone, notation.zone)) return *at;
  return bad_value(field, text,
                   "does not end with a zone such as UTC, +08:00 or Asia/Shanghai. For a name "
                   "that several zones have, give --timezone");
}

bool looks_like_a_date(std::string_view text) {
  constexpr std::size_t kShortest = 8;
  if (text.size() < kShortest || parse_unsigned(text)) return false;
  const std::optional<ScannedTime> time = scan_time(text);
  return time && try_every_order(*time).second;
}

DateOrderHint date_order_hint(std::string_view text) {
  if (Scanner(text).digits().size() > 2) return {};
  const std::optional<ScannedTime> time = scan_time(text);
  return time && !evident_order(*time) ? try_every_order(*time).first : DateOrderHint();
}

}  // namespace orderbase::importer
