// Two numbers, one a line. The judge works on their digits, and on their remainders by a large
// prime, so it shares no arithmetic with Decimal.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "backoffice/amount_key.h"
#include "base/decimal.h"
#include "fuzz/fuzz.h"

namespace orderbase::fuzz {
namespace {

constexpr __int128 kPrime = (__int128{1} << 61) - 1;

// digits / 10^scale
struct Digits {
  bool negative = false;
  std::string digits;  // without leading zeros
  std::int64_t scale = 0;

  bool operator==(const Digits&) const = default;

  int sign() const { return digits.empty() ? 0 : (negative ? -1 : 1); }
  bool fits() const { return scale <= 18 && (digits.empty() || std::ssize(digits) - scale <= 38); }

  __int128 remainder_at(std::int64_t decimals) const {
    __int128 remainder = 0;
    for (const char digit : digits + std::string(decimals - scale, '0'))
      remainder = (remainder * 10 + (digit - '0')) % kPrime;
    return negative ? (kPrime - remainder) % kPrime : remainder;
  }
};

bool only_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<Digits> digits_of(std::string_view text) {
  Digits number{.negative = text.starts_with('-')};
  number.digits = text.substr(number.negative || text.starts_with('+') ? 1 : 0);
  if (const std::size_t point = number.digits.find('.'); point != std::string::npos) {
    number.scale = std::ssize(number.digits.erase(point, 1)) - point;
    if (point == 0 || number.scale == 0) return std::nullopt;
  }
  if (!only_digits(number.digits)) return std::nullopt;
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  number.negative = number.sign() < 0;
  return number;
}

Digits digits_of(const Decimal& value) {
  const std::string text = value.to_string();
  const std::optional<Digits> number = digits_of(text);
  REQUIRE(number && number->scale == value.scale() && number->sign() == value.sign());
  const std::size_t width = std::max<std::size_t>(number->digits.size(), number->scale + 1);
  REQUIRE(text.size() == width + (number->negative ? 1 : 0) + (number->scale > 0 ? 1 : 0));
  return *number;
}

std::strong_ordering compare(Digits one, Digits other) {
  if (one.sign() != other.sign() || one.sign() == 0) return one.sign() <=> other.sign();
  if (one.negative) std::swap(one, other);
  const std::int64_t scale = std::max(one.scale, other.scale);
  one.digits.append(scale - one.scale, '0');
  other.digits.append(scale - other.scale, '0');
  return std::pair(one.digits.size(), one.digits) <=> std::pair(other.digits.size(), other.digits);
}

void check_forms(const Decimal& value) {
  std::string stored;
  ByteWriter out(stored);
  value.encode(out);
  ByteReader in(stored);
  REQUIRE(digits_of(Decimal::decode(in)) == digits_of(value) && in.at_end());
  REQUIRE(value.within_limits() == digits_of(value).fits());
  const Digits normal = digits_of(value.normalized());
  REQUIRE(std::is_eq(compare(normal, digits_of(value))));
  REQUIRE(normal.scale == 0 || (normal.sign() != 0 && !normal.digits.ends_with('0')));
}

void check_exponent(std::string_view text) {
  const Result<Decimal> value = Decimal::parse_number(text, "amount");
  if (!value) check_refusal(value.error());
  const std::size_t mark = text.find_first_of("eE");
  if (mark == std::string_view::npos) return;
  std::optional<Digits> expected = digits_of(text.substr(0, mark));
  const std::optional<Digits> exponent = digits_of(text.substr(mark + 1));
  if (!expected || !exponent || exponent->scale > 0) return REQUIRE(!value);
  if (exponent->digits.size() > 9) return REQUIRE(!value || value->is_zero());
  expected->scale -= exponent->sign() * std::stoll("0" + exponent->digits);
  REQUIRE(value.has_value() == expected->fits());
  if (!value) return;
  REQUIRE(std::is_eq(compare(digits_of(*value), *expected)));
  REQUIRE(value->scale() == std::max<std::int64_t>(expected->scale, 0));
}

std::optional<Decimal> checked_decimal(std::string_view text) {
  check_exponent(text);
  const std::optional<Digits> expected = digits_of(text);
  const std::optional<Decimal> sum = Decimal::parse_sum(text);
  REQUIRE(sum.has_value() == (expected && expected->scale <= 18));
  REQUIRE(!sum || digits_of(*sum) == expected);

  const Result<Decimal> value = Decimal::parse(text);
  REQUIRE(value.has_value() == (expected && expected->fits()));
  if (value) REQUIRE(digits_of(*value) == expected);
  if (!value) check_refusal(value.error());
  return sum;
}

void check_arithmetic(const Decimal& left, const Decimal& right) {
  const Digits one = digits_of(left);
  const Digits other = digits_of(right);
  const std::int64_t scale = std::max(one.scale, other.scale);
  const auto is = [](const Decimal& value, std::int64_t decimals, __int128 remainder) {
    check_forms(value);
    return value.scale() == decimals &&
           digits_of(value).remainder_at(decimals) == (remainder + kPrime) % kPrime;
  };
  REQUIRE(is(-left, one.scale, -one.remainder_at(one.scale)));
  REQUIRE(is(left + right, scale, one.remainder_at(scale) + other.remainder_at(scale)));
  REQUIRE(is(left - right, scale, one.remainder_at(scale) - other.remainder_at(scale)));
  REQUIRE(is(left * right, one.scale + other.scale,
             one.remainder_at(one.scale) * other.remainder_at(other.scale)));
  REQUIRE((left <=> right) == compare(one, other));
  if (one.fits() && other.fits())
    REQUIRE((backoffice::amount_key(left) <=> backoffice::amount_key(right)) == (left <=> right));
}

void check_decimals(std::string_view input) {
  const std::optional<Decimal> left = checked_decimal(take_line(input));
  const std::optional<Decimal> right = checked_decimal(take_line(input));
  if (left && right) check_arithmetic(*left, *right);
}

Seeds decimal_seeds() {
  return {"12.50\n-0.125",
          "+007\n1.5e-3",
          "-0.00\n25E+36",
          "9223372036854775807\n1",
          "-922337203685477580.7\n0.1",
          "3037000500\n-3037000500.000000000",
          "99999999999999999999999999999999999999.999999999999999999\n0.000000000000000001"};
}

}  // namespace

const Target kDecimals{"decimals", check_decimals, decimal_seeds};

}  // namespace orderbase::fuzz
