#include "importer/values/times.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "base/text.h"
#include "importer/values/cells.h"
#include "importer/values/scanner.h"

namespace orderbase::importer {
namespace {

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

// CST, IST and BST each name several zones.
constexpr auto kZoneHours = std::to_array<std::pair<std::string_view, int>>(
    {{"z", 0},     {"utc", 0},   {"gmt", 0},   {"est", -5}, {"edt", -4}, {"cdt", -5}, {"mst", -7},
     {"mdt", -6},  {"pst", -8},  {"pdt", -7},  {"wet", 0},  {"west", 1}, {"cet", 1},  {"cest", 2},
     {"eet", 2},   {"eest", 3},  {"msk", 3},   {"hkt", 8},  {"sgt", 8},  {"jst", 9},  {"kst", 9},
     {"aest", 10}, {"aedt", 11}, {"nzst", 12}, {"nzdt", 13}});

// A time whose date may be in any order.
struct Written {
  std::array<std::string_view, 3> date;  // digits, or a month's name
  CivilTime clock;
  std::string_view zone;
};

// From 1, for a name or its first three letters or more. Else 0.
int number_among(std::span<const std::string_view> names, std::string_view word) {
  const std::string start = lower_case(word);
  const auto found = std::ranges::find_if(
      names, [&](std::string_view name) { return start.size() >= 3 && name.starts_with(start); });
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

// -1 unless it has that many digits.
int number_of(std::string_view digits, std::size_t fewest, std::size_t most) {
  if (digits.size() < fewest || digits.size() > most || !is_digit(digits.front())) return -1;
  return static_cast<int>(parse_unsigned(digits).value_or(0));
}

void skip_separators(Scanner& in) {
  while (in.take_any("-/.,") || in.take_space() || in.take("年") || in.take("月")) {
  }
}

bool scan_date(Scanner& in, Written& time) {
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

std::optional<Written> scan_time(std::string_view text) {
  Scanner in(text);
  Written time;
  if (!scan_date(in, time)) return std::nullopt;
  if (in.at_end()) return time;
  in.take_any("Tt,_");
  in.take_spaces();
  in.take("at ");
  if (!scan_clock(in, time.clock)) return std::nullopt;
  time.zone = trimmed(in.rest());
  return time;
}

std::optional<CivilTime> in_order(const Written& time, DateOrder order) {
  constexpr std::array<std::array<std::size_t, 3>, 3> kPlaces{{{2, 1, 0}, {2, 0, 1}, {0, 1, 2}}};
  constexpr int kFirstYearOfLastCentury = 70;
  const auto [year, month, day] = kPlaces[static_cast<std::size_t>(order)];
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

// The order that the date shows by itself. 15-Jan-25 is a spreadsheet's, which puts the day first.
std::optional<DateOrder> evident_order(const Written& time) {
  if (!is_digit(time.date[0].front())) return DateOrder::kMdy;
  if (time.date[0].size() == 4) return DateOrder::kYmd;
  if (!is_digit(time.date[1].front())) return DateOrder::kDmy;
  return std::nullopt;
}

// What fits, and one of the readings.
std::pair<OrderHint, std::optional<CivilTime>> try_every_order(const Written& time) {
  OrderHint hint;
  std::optional<CivilTime> last;
  for (const DateOrder order : {DateOrder::kDmy, DateOrder::kMdy, DateOrder::kYmd}) {
    const std::optional<CivilTime> civil = in_order(time, order);
    if (!civil) continue;
    hint.fitting.set(static_cast<std::size_t>(order));
    if (last && std::tie(last->year, last->month, last->day) !=
                    std::tie(civil->year, civil->month, civil->day)) {
      hint.readings_differ = true;
    }
    last = civil;
  }
  return {hint, last};
}

// By its number of digits, which tells the unit for the years 1973 to 2286.
std::optional<Timestamp> read_unix_time(std::string_view text) {
  Scanner in(text);
  const std::string_view whole = in.digits();
  const std::string_view fraction = in.take(".") ? in.digits() : "";
  const bool has_a_unit = whole.size() >= 9 && whole.size() <= 19 && whole.size() % 3 != 2;
  if (!in.at_end() || !has_a_unit || whole.front() == '0') return std::nullopt;
  // 202501151741 has the length of milliseconds in 1976.
  if (whole.size() == 12 && whole.starts_with("20")) return std::nullopt;
  const std::string digits = std::string(whole).append(fraction).append("000");
  return parse_unsigned(digits.substr(0, 12 + whole.size() % 3));
}

// 20250115174100 with a space before its time of day.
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
  const bool is_compact = (text.size() == 12 || text.size() == 14) && parse_unsigned(text);
  const std::string spread = is_compact ? spread_out(text) : "";
  const std::optional<Written> time = scan_time(is_compact ? spread : text);
  if (!time) return bad_value(field, text, "is not a time such as 2025-01-31 17:41:00");

  std::optional<DateOrder> order = evident_order(*time);
  if (!order) order = notation.order;
  const auto [hint, civil] =
      order ? std::pair(OrderHint(), in_order(*time, *order)) : try_every_order(*time);
  if (!civil) return bad_value(field, text, "is not a time that exists");
  if (hint.readings_differ) return bad_value(field, text, "could be two dates. Give --date-order");

  const std::optional<Timestamp> offset =
      time->zone.empty() ? notation.offset : read_offset(time->zone);
  if (offset) return TimeZone().to_timestamp(*civil) - *offset;
  if (time->zone.empty()) return notation.zone.to_timestamp(*civil);
  return bad_value(field, text, "does not end with one certain zone, such as UTC or +08:00");
}

OrderHint order_hint(std::string_view text) {
  if (Scanner(text).digits().size() > 2) return {};
  const std::optional<Written> time = scan_time(text);
  return time && !evident_order(*time) ? try_every_order(*time).first : OrderHint();
}

std::optional<Timestamp> read_offset(std::string_view text) {
  constexpr Timestamp kMinute = 60'000;
  Scanner in(text);
  const std::string name = lower_case(in.letters());
  const auto* zone = std::ranges::find(kZoneHours, name, [](auto pair) { return pair.first; });
  if (in.at_end() && zone != kZoneHours.end()) return kMinute * 60 * zone->second;

  in.take_spaces();
  const bool behind = in.take("-");
  if ((!name.empty() && !is_among(name, "utc gmt")) || (!behind && !in.take("+"))) return {};
  const std::string_view digits = in.digits();
  const bool has_both = digits.size() == 4;
  const int hours = number_of(has_both ? digits.substr(0, 2) : digits, name.empty() ? 2 : 1, 2);
  int minutes = has_both ? number_of(digits.substr(2), 2, 2) : 0;
  if (!has_both && in.take(":")) minutes = number_of(in.digits(), 2, 2);
  // Programs repeat the offset by name: +0800 CST, or GMT+0800 (China Standard Time).
  const bool is_whole = in.at_end() || (in.take_space() && in.digits().empty());
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || !is_whole) return std::nullopt;
  return (behind ? -kMinute : kMinute) * (hours * 60 + minutes);
}

}  // namespace orderbase::importer
