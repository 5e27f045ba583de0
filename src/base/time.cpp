#include "base/time.h"

#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <utility>

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include "base/text.h"

namespace orderbase {

struct TimeZone::Rules {
  cctz::time_zone zone;
};

namespace {

namespace chrono = std::chrono;

constexpr Timestamp kMinute = 60'000;
constexpr Timestamp kDay = kMinute * 60 * 24;

chrono::year_month_day date_of(const CivilTime& time) {
  return chrono::year(time.year) / time.month / time.day;
}

Timestamp as_utc(const CivilTime& time) {
  const Timestamp days = chrono::sys_days(date_of(time)).time_since_epoch().count();
  return days * kDay + (time.hour * 60 + time.minute) * kMinute + time.second * Timestamp{1000} +
         time.millisecond;
}

// Reads the pieces of a time in turn, and remembers whether any was missing. cctz's parser
// takes much that RFC 3339 does not.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool read_all() const { return !failed_ && rest_.empty(); }

  CivilTime date() {
    CivilTime time;
    time.year = digits(4);
    time.month = digits_after("-");
    time.day = digits_after("-");
    return time;
  }

  CivilTime date_and_time() {
    CivilTime time = date();
    time.hour = digits_after("Tt ");
    time.minute = digits_after(":");
    time.second = digits_after(":");
    if (accept(".")) time.millisecond = milliseconds();
    if (time.second == 60) {  // a leap second, which timestamps do not count
      time.second = 59;
      time.millisecond = 999;
    }
    return time;
  }

  Timestamp offset() {
    if (accept("Zz")) return 0;
    const int sign = rest_.starts_with('-') ? -1 : 1;
    const int hours = digits_after("+-");
    const int minutes = digits_after(":");
    failed_ |= hours > 23 || minutes > 59;
    return kMinute * sign * (hours * 60 + minutes);
  }

 private:
  bool at_digit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }

  bool accept(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  int digits(int count) {
    int value = 0;
    for (; count > 0 && at_digit(); --count, rest_.remove_prefix(1)) {
      value = value * 10 + (rest_.front() - '0');
    }
    failed_ |= count > 0;
    return value;
  }

  int digits_after(std::string_view separators) {
    failed_ |= !accept(separators);
    return digits(2);
  }

  int milliseconds() {
    int value = digits(1) * 100;
    for (int weight = 10; at_digit(); weight /= 10) value += digits(1) * weight;
    return value;
  }

  std::string_view rest_;
  bool failed_ = false;
};

std::optional<Timestamp> scan_time(std::string_view text) {
  TimeScanner scanner(text);
  const CivilTime time = scanner.date_and_time();
  const Timestamp offset = scanner.offset();
  if (!scanner.read_all() || !time.exists()) return std::nullopt;
  return as_utc(time) - offset;
}

// Names are checked first, because cctz opens any path, has aliases for the server's own zone, and
// caches every name that it is asked for.
bool is_zone_name(std::string_view name) {
  constexpr std::string_view kCharacters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-";
  if (name.empty() || name.front() < 'A' || name.front() > 'Z') return false;
  if (name.find("//") != std::string_view::npos) return false;
  if (name.find_first_not_of(kCharacters) != std::string_view::npos) return false;
  const char* folder = std::getenv("TZDIR");
  std::error_code missing;
  return name == "UTC" ||
         is_regular_file(
             std::filesystem::path(folder != nullptr ? folder : "/usr/share/zoneinfo") / name,
             missing);
}

}  // namespace

Timestamp system_time() {
  return chrono::floor<chrono::milliseconds>(chrono::system_clock::now().time_since_epoch())
      .count();
}

bool CivilTime::exists() const {
  const auto within = [](int value, int first, int last) {
    return value >= first && value <= last;
  };
  return within(year, 0, 9999) && within(month, 1, 12) && within(day, 1, 31) &&
         date_of(*this).ok() && within(hour, 0, 23) && within(minute, 0, 59) &&
         within(second, 0, 59) && within(millisecond, 0, 999);
}

Result<TimeZone> TimeZone::named(std::string_view name, std::string_view param) {
  Rules rules;
  if (!is_zone_name(name) || !cctz::load_time_zone(std::string(name), &rules.zone)) {
    return invalid_parameter(
        param,
        fmt::format("must be an IANA time zone such as Asia/Shanghai, not {}", excerpt(name)));
  }
  TimeZone zone;
  zone.rules_ = std::make_shared<const Rules>(rules);
  return zone;
}

std::string TimeZone::name() const {
  return rules_ ? rules_->zone.name() : "UTC";
}

Timestamp TimeZone::to_timestamp(const CivilTime& time) const {
  if (!rules_) return as_utc(time);
  const cctz::civil_second civil(time.year, time.month, time.day, time.hour, time.minute,
                                 time.second);
  return cctz::convert(civil, rules_->zone).time_since_epoch().count() * 1000 + time.millisecond;
}

Timestamp TimeZone::start_of_day(Timestamp time, int days_later) const {
  const cctz::time_zone zone = rules_ ? rules_->zone : cctz::utc_time_zone();
  const chrono::sys_time<chrono::milliseconds> instant{chrono::milliseconds(time)};
  const cctz::civil_day day(cctz::convert(chrono::floor<chrono::seconds>(instant), zone));
  return cctz::convert(day + days_later, zone).time_since_epoch().count() * 1000;
}

Timestamp TimeZone::offset_at(Timestamp time) const {
  if (!rules_) return 0;
  const chrono::sys_time<chrono::milliseconds> instant{chrono::milliseconds(time)};
  return rules_->zone.lookup(chrono::floor<chrono::seconds>(instant)).offset * Timestamp{1000};
}

Result<Timestamp> parse_time(std::string_view text, std::string_view param) {
  if (const std::optional<Timestamp> time = scan_time(text)) return *time;
  return invalid_parameter(
      param,
      fmt::format("must be an RFC 3339 time such as 2026-03-01T08:00:00Z, not {}", excerpt(text)));
}

Result<Timestamp> parse_time_or_date(std::string_view text, const TimeZone& zone,
                                     std::string_view param) {
  if (const std::optional<Timestamp> time = scan_time(text)) return *time;
  TimeScanner scanner(text);
  const CivilTime date = scanner.date();
  if (scanner.read_all() && date.exists()) return zone.to_timestamp(date);
  return invalid_parameter(param, fmt::format("must be a date such as 2026-03-01 or a time such as "
                                              "2026-03-01T08:00:00Z, not {}",
                                              excerpt(text)));
}

std::optional<Timestamp> parse_duration(std::string_view text) {
  constexpr Timestamp kLongest = 36'500 * kDay;
  constexpr std::array<std::pair<char, Timestamp>, 4> kUnits{
      {{'s', 1000}, {'m', kMinute}, {'h', 60 * kMinute}, {'d', kDay}}};
  for (const auto& [letter, unit] : kUnits) {
    if (!text.ends_with(letter)) continue;
    const std::optional<std::uint64_t> count = parse_unsigned(text.substr(0, text.size() - 1));
    if (count && std::cmp_less_equal(*count, kLongest / unit))
      return static_cast<Timestamp>(*count) * unit;
  }
  return std::nullopt;
}

char* time_to_chars(char* out, Timestamp time) {
  const chrono::sys_time<chrono::milliseconds> instant{chrono::milliseconds(time)};
  const auto day = chrono::floor<chrono::days>(instant);
  const chrono::year_month_day date(day);
  const auto of_day = static_cast<unsigned>((instant - day).count());

  std::string_view("0000-00-00T00:00:00.000Z").copy(out, kTimeTextBytes);
  const auto put = [out](std::size_t end, std::size_t width, unsigned value) {
    for (; width > 0; --width, value /= 10) out[--end] = static_cast<char>('0' + value % 10);
  };
  put(4, 4, static_cast<int>(date.year()));
  put(7, 2, static_cast<unsigned>(date.month()));
  put(10, 2, static_cast<unsigned>(date.day()));
  put(13, 2, of_day / 3'600'000);
  put(16, 2, of_day / 60'000 % 60);
  put(19, 2, of_day / 1000 % 60);
  put(23, 3, of_day % 1000);
  return out + kTimeTextBytes;
}

std::string format_time(Timestamp time) {
  std::string text(kTimeTextBytes, '\0');
  time_to_chars(text.data(), time);
  return text;
}

}  // namespace orderbase
