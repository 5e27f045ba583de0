#include "importer/values/numbers.h"

#include <optional>
#include <string>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"
#include "importer/values/scanner.h"

namespace orderbase::importer {
namespace {

struct ScannedNumber {
  std::string digits;  // as in JSON, without a sign
  std::string_view currency;
  int minuses = 0;
  EntryMark entry = EntryMark::kUnmarked;
};

// Consumes a thousands separator. The first one sets `chosen`, and later ones must equal it.
bool take_group_mark(Scanner& in, DecimalMark mark, std::string_view& chosen) {
  Scanner ahead = in;
  const bool found = ahead.take(mark == DecimalMark::kPoint ? "," : ".") || ahead.take_space() ||
                     ahead.take("'") || ahead.take("’");
  if (!found || ahead.at_end() || !is_digit(ahead.rest().front())) return false;
  const std::string_view taken = in.rest().substr(0, in.rest().size() - ahead.rest().size());
  if (!chosen.empty() && taken != chosen) return false;
  chosen = taken;
  in = ahead;
  return true;
}

// Groups have three digits, except that in India all but the last have two.
bool scan_whole_part(Scanner& in, DecimalMark mark, std::string& digits) {
  digits = in.digits();
  const std::size_t first = digits.size();
  std::size_t middle = 0;
  std::size_t last = 0;
  for (std::string_view group_mark; first > 0 && take_group_mark(in, mark, group_mark);) {
    if (middle != 0 && last != middle) return false;
    middle = last;
    const std::string_view group = in.digits();
    last = group.size();
    digits += group;
  }
  if (last == 0) return true;
  const std::size_t group = middle == 0 ? 3 : middle;
  return last == 3 && (group == 2 || group == 3) && first <= group && digits.front() != '0';
}

// A spreadsheet keeps every digit of a small number in this notation, but drops the last digits of
// a large one. So a positive exponent is accepted only if the digits reach the hundredths.
bool scan_exponent(Scanner& in, std::size_t decimals, std::string& digits) {
  const bool is_small = in.take("E-") || in.take("e-");
  if (!is_small && !in.take("E+") && !in.take("e+")) return true;
  const std::string_view exponent = in.digits();
  digits.append(is_small ? "e-" : "e").append(exponent);
  const std::optional<std::uint64_t> places = parse_unsigned(exponent);
  return places && (is_small || (decimals >= 2 && *places <= decimals - 2));
}

bool scan_digits(Scanner& in, DecimalMark mark, std::string& digits) {
  if (!scan_whole_part(in, mark, digits)) return false;
  std::string_view fraction;
  if (in.take(mark == DecimalMark::kPoint ? "." : ",")) {
    fraction = in.digits();
    if (fraction.empty()) return false;
    digits.append(digits.empty() ? "0." : ".").append(fraction);
  }
  return !digits.empty() && scan_exponent(in, fraction.size(), digits);
}

bool take_entry_mark(Scanner& in, ScannedNumber& number) {
  Scanner ahead = in;
  const std::string word = lower_case(ahead.letters());
  if ((word != "cr" && word != "dr") || number.entry != EntryMark::kUnmarked) return false;
  number.entry = word == "cr" ? EntryMark::kCredit : EntryMark::kDebit;
  in = ahead;
  if (in.rest() == ".") in.take(".");
  return true;
}

// Consumes a minus or CR or DR, and a currency, in either order.
void scan_surroundings(Scanner& in, ScannedNumber& number) {
  for (int turn = 0; turn < 2 && !in.at_end() && !is_digit(in.rest().front()); ++turn) {
    in.take_spaces();
    if (in.take("-") || in.take("−")) {
      ++number.minuses;
    } else if (!take_entry_mark(in, number) && number.currency.empty()) {
      number.currency = take_currency(in);
    }
    in.take_spaces();
  }
}

std::optional<ScannedNumber> scan_number(std::string_view text, DecimalMark mark) {
  Scanner in(text);
  ScannedNumber number;
  // Exports put an apostrophe before a sign, so that a spreadsheet does not run the cell as a
  // formula.
  if (text.starts_with("'-") || text.starts_with("'+")) in.take("'");
  const bool has_plus = in.take("+");
  scan_surroundings(in, number);
  const bool in_brackets = in.take("(");
  if (in_brackets) scan_surroundings(in, number);
  if (!scan_digits(in, mark, number.digits)) return std::nullopt;
  scan_surroundings(in, number);
  if (in_brackets) {
    if (!in.take(")")) return std::nullopt;
    ++number.minuses;
    scan_surroundings(in, number);
  }
  const bool is_signed = has_plus || number.entry != EntryMark::kUnmarked;
  if (!in.at_end() || number.minuses > (is_signed ? 0 : 1)) return std::nullopt;
  return number;
}

// Returns the number of decimals of a plain number such as 1234.50. Most numbers take this fast
// path.
std::optional<std::size_t> plain_decimals(std::string_view text) {
  Scanner in(text);
  if (in.digits().empty()) return std::nullopt;
  if (in.at_end()) return 0;
  const std::size_t decimals = in.take(".") ? in.digits().size() : 0;
  return decimals > 0 && in.at_end() ? std::optional(decimals) : std::nullopt;
}

}  // namespace

Result<Number> read_number(std::string_view text, DecimalMark mark, std::string_view field) {
  if (mark == DecimalMark::kPoint && plain_decimals(text)) {
    return Number{TRY(Decimal::parse(text, field))};
  }
  const std::optional<ScannedNumber> number = scan_number(text, mark);
  if (!number) {
    if (Result<> whole = check_identifier(text, field); !whole) return whole.error();
    return bad_value(field, text,
                     fmt::format("is not a number such as 1234{}50", static_cast<char>(mark)));
  }
  const bool has_exponent = number->digits.find('e') != std::string::npos;
  const Decimal value = TRY(has_exponent ? Decimal::parse_number(number->digits, field)
                                         : Decimal::parse(number->digits, field));
  const bool is_negative = number->minuses > 0 || number->entry == EntryMark::kDebit;
  return Number{is_negative ? -value : value, number->currency, number->entry};
}

std::optional<Number> likely_number(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const DecimalMark mark =
      mark_hint(text) == MarkHint::kComma ? DecimalMark::kComma : DecimalMark::kPoint;
  Result<Number> number = read_number(text, mark, "");
  return number ? std::optional(*std::move(number)) : std::nullopt;
}

MarkHint mark_hint(std::string_view text) {
  if (const std::optional<std::size_t> decimals = plain_decimals(text); decimals && decimals != 3) {
    return decimals == 0 ? MarkHint::kNone : MarkHint::kPoint;
  }
  const bool has_comma = text.find(',') != std::string_view::npos;
  if (!has_comma && text.find('.') == std::string_view::npos) return MarkHint::kNone;
  const std::optional<ScannedNumber> by_point = scan_number(text, DecimalMark::kPoint);
  const std::optional<ScannedNumber> by_comma = scan_number(text, DecimalMark::kComma);
  if (!by_point) return by_comma ? MarkHint::kComma : MarkHint::kNone;
  if (!by_comma) return MarkHint::kPoint;
  if (by_point->digits == by_comma->digits) return MarkHint::kNone;
  return has_comma ? MarkHint::kAmbiguousComma : MarkHint::kAmbiguousPoint;
}

}  // namespace orderbase::importer
