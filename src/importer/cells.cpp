#include "importer/cells.h"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

#include "base/text.h"

namespace orderbase::importer {
namespace {

constexpr std::array<std::string_view, 6> kSpaces{" ", "\t", "\r", "\n", "\u00A0", "\u3000"};

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// Takes pieces from the front of a text.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }

  bool take(std::string_view literal) {
    if (!rest_.starts_with(literal)) return false;
    rest_.remove_prefix(literal.size());
    return true;
  }

  bool take_any(std::string_view characters) {
    if (at_end() || characters.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view digits(std::size_t most = std::string_view::npos) {
    std::size_t count = 0;
    while (count < most && count < rest_.size() && is_digit(rest_[count])) ++count;
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  // -1 if there are too few digits, which no part of a time may be.
  int number(std::size_t fewest, std::size_t most) {
    const std::string_view taken = digits(most);
    return taken.size() < fewest ? -1 : static_cast<int>(parse_unsigned(taken).value_or(0));
  }

 private:
  std::string_view rest_;
};

Error refusal(std::string_view field, std::string_view text, std::string_view problem) {
  return invalid_parameter(field, fmt::format("{} {}", excerpt(text), problem));
}

bool is_scientific(std::string_view text) {
  Scanner in(text);
  if (in.digits().size() != 1) return false;
  if (in.take_any(".,")) in.digits();
  return in.take_any("Ee") && in.take("+") && !in.digits().empty() && in.at_end();
}

std::optional<CivilTime> scan_date(Scanner& in) {
  CivilTime time{.year = in.number(4, 4)};
  if (time.year < 0 || !in.take_any("-/.")) return std::nullopt;
  time.month = in.number(1, 2);
  if (!in.take_any("-/.")) return std::nullopt;
  time.day = in.number(1, 2);
  return time;
}

std::optional<CivilTime> scan_time_of_day(Scanner& in, CivilTime time) {
  if (!in.take_any("T ")) return std::nullopt;
  time.hour = in.number(1, 2);
  if (!in.take(":")) return std::nullopt;
  time.minute = in.number(2, 2);
  if (in.take(":")) {
    time.second = in.number(2, 2);
    if (in.take(".")) time.millisecond = Scanner(fmt::format("{}00", in.digits())).number(3, 3);
  }
  if (std::min({time.hour, time.minute, time.second, time.millisecond}) < 0) return std::nullopt;
  return time;
}

// Milliseconds ahead of UTC.
std::optional<Timestamp> scan_offset(Scanner& in) {
  in.take(" ");
  if ((in.take("Z") || in.take("UTC") || in.take("GMT")) && in.at_end()) return 0;
  const bool behind = in.take("-");
  if (!behind && !in.take("+")) return std::nullopt;
  const int hours = in.number(2, 2);
  const int minutes = in.take(":") || !in.at_end() ? in.number(2, 2) : 0;
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || !in.at_end()) return std::nullopt;
  return Timestamp{behind ? -60'000 : 60'000} * (hours * 60 + minutes);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  while (!text.empty() && !(is_plain(text.front()) && is_plain(text.back()))) {
    const std::size_t before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
    if (text.size() == before) break;
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

Result<std::string> read_identifier(std::string_view text, std::string_view field) {
  if (is_scientific(text)) {
    return refusal(field, text, "has lost digits in a spreadsheet; export the column as text");
  }
  return std::string(text);
}

Result<Decimal> read_number(std::string_view text, const Notation& notation,
                            std::string_view field) {
  Scanner in(text);
  const bool has_sign = in.take_any("+-");
  const std::string_view whole = in.digits();
  const std::string_view fraction = in.take(".") ? in.digits() : "";
  if (!in.at_end() || text.ends_with('.') || (whole.empty() && fraction.empty())) {
    return refusal(field, text, "is not a plain number such as 1234.50");
  }
  if (notation.has_decimal_commas && fraction.size() == 3 && !whole.empty() && whole.size() <= 3) {
    return refusal(field, text, "could be in thousands: other numbers in the file have commas");
  }
  const std::string_view digits = text.substr(has_sign ? 1 : 0);
  const Decimal value = TRY(whole.empty() ? Decimal::parse(fmt::format("0{}", digits), field)
                                          : Decimal::parse(digits, field));
  return text.starts_with('-') ? -value : value;
}

bool may_have_decimal_comma(std::string_view number) {
  const std::size_t mark = number.find_last_of(".,");
  return mark != std::string_view::npos && number[mark] == ',' && mark + 1 < number.size() &&
         is_digit(number[mark + 1]);
}

Result<Timestamp> read_time(std::string_view text, const Notation& notation,
                            std::string_view field) {
  if (Result<Timestamp> standard = parse_time(text, field)) return standard;
  const auto unreadable = [&] {
    return refusal(field, text, "is not a time such as 2025-01-31 17:41:00, with the year first");
  };
  Scanner in(text);
  std::optional<CivilTime> time = scan_date(in);
  if (time && !in.at_end()) time = scan_time_of_day(in, *time);
  if (!time) return unreadable();
  if (!time->exists()) return refusal(field, text, "is not a time that exists");
  if (in.at_end()) return notation.timezone.to_timestamp(*time);
  const std::optional<Timestamp> offset = scan_offset(in);
  if (!offset) return unreadable();
  return TimeZone().to_timestamp(*time) - *offset;
}

}  // namespace orderbase::importer
