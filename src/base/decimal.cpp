#include "base/decimal.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <limits>
#include <optional>

#include <boost/multiprecision/cpp_int.hpp>
#include <fmt/core.h>

namespace orderbase {

using BigInt = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                             boost::multiprecision::et_off>;

struct Decimal::Wide {
  BigInt units;
};

namespace {

constexpr std::int64_t kMaxNarrow = std::numeric_limits<std::int64_t>::max();
constexpr int kNarrowDigits = 18;

constexpr auto kPowersOfTen = [] {
  std::array<std::int64_t, kNarrowDigits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

BigInt power_of_ten(int exponent) {
  return pow(BigInt(10), static_cast<unsigned>(exponent));
}

std::optional<std::int64_t> narrow_shifted(std::int64_t units, int digits) {
  if (digits > kNarrowDigits || __builtin_mul_overflow(units, kPowersOfTen[digits], &units)) {
    return std::nullopt;
  }
  return units;
}

// The parts of "-0012.50": negative, "12" and "50".
struct DecimalParts {
  bool negative = false;
  std::string_view integer;
  std::string_view fraction;
};

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

std::string_view without_leading_zeros(std::string_view digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

std::optional<DecimalParts> split_decimal(std::string_view text) {
  DecimalParts parts{.negative = text.starts_with('-')};
  if (parts.negative || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t point = text.find('.');
  if (!is_digits(text.substr(0, point))) return std::nullopt;
  parts.integer = without_leading_zeros(text.substr(0, point));
  if (point == std::string_view::npos) return parts;
  parts.fraction = text.substr(point + 1);
  return is_digits(parts.fraction) ? std::optional(parts) : std::nullopt;
}

// The fast path, for an amount that has no sign and fits in 64 bits.
std::optional<Decimal> parse_short(std::string_view text) {
  if (text.empty() || text.size() > kNarrowDigits) return std::nullopt;
  std::int64_t units = 0;
  std::size_t scale = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] >= '0' && text[i] <= '9') {
      units = units * 10 + (text[i] - '0');
    } else if (text[i] == '.' && scale == 0 && i > 0 && i + 1 < text.size()) {
      scale = text.size() - i - 1;
    } else {
      return std::nullopt;
    }
  }
  return Decimal(units, static_cast<int>(scale));
}

Error not_a_decimal(std::string_view text, std::string_view param) {
  return invalid_parameter(param,
                           fmt::format("must be a decimal such as 12.50, not {}", excerpt(text)));
}

Result<> check_digits(std::int64_t integer_digits, std::int64_t scale, std::string_view param) {
  if (integer_digits > Decimal::kMaxIntegerDigits) {
    return invalid_parameter(
        param, fmt::format("has more than {} digits before the point", Decimal::kMaxIntegerDigits));
  }
  if (scale > Decimal::kMaxScale) {
    return invalid_parameter(
        param, fmt::format("has more than {} digits after the point", Decimal::kMaxScale));
  }
  return {};
}

// Copies byte by byte, which is faster than memcpy for so few.
char* write_with_point(char* out, std::string_view digits, std::size_t scale) {
  const std::size_t width = std::max(digits.size(), scale + 1);
  for (std::size_t left = width; left > 0; --left) {
    if (left == scale) *out++ = '.';
    *out++ = left > digits.size() ? '0' : digits[digits.size() - left];
  }
  return out;
}

}  // namespace

Result<Decimal> Decimal::parse(std::string_view text, std::string_view param) {
  if (std::optional<Decimal> value = parse_short(text)) return *std::move(value);
  const std::optional<DecimalParts> parts = split_decimal(text);
  if (!parts) return not_a_decimal(text, param);
  TRY(check_digits(std::ssize(parts->integer), std::ssize(parts->fraction), param));
  std::array<char, kMaxIntegerDigits + kMaxScale> digits{};
  char* end = std::ranges::copy(parts->integer, digits.begin()).out;
  end = std::ranges::copy(parts->fraction, end).out;
  return from_digits({digits.begin(), end}, parts->negative,
                     static_cast<int>(parts->fraction.size()));
}

std::optional<Decimal> Decimal::parse_sum(std::string_view text) {
  if (std::optional<Decimal> value = parse_short(text)) return value;
  const std::optional<DecimalParts> parts = split_decimal(text);
  if (!parts || parts->fraction.size() > kMaxScale) return std::nullopt;
  return from_digits(std::string(parts->integer).append(parts->fraction), parts->negative,
                     static_cast<int>(parts->fraction.size()));
}

Result<Decimal> Decimal::parse_number(std::string_view text, std::string_view param) {
  const auto* mark = std::ranges::find_if(text, [](char c) { return c == 'e' || c == 'E'; });
  if (mark == text.end()) return parse(text, param);

  const std::optional<DecimalParts> parts = split_decimal({text.begin(), mark});
  std::string_view exponent_text(mark + 1, text.end());
  if (exponent_text.starts_with('+') && !exponent_text.starts_with("+-"))
    exponent_text.remove_prefix(1);
  int exponent = 0;
  const auto [stop, error] = std::from_chars(exponent_text.begin(), exponent_text.end(), exponent);
  if (!parts || error != std::errc() || stop != text.end()) return not_a_decimal(text, param);

  std::string digits(without_leading_zeros(std::string(parts->integer).append(parts->fraction)));
  const std::int64_t scale = std::ssize(parts->fraction) - exponent;
  TRY(check_digits(digits.empty() ? 0 : std::ssize(digits) - scale, scale, param));
  if (scale < 0 && !digits.empty()) digits.append(-scale, '0');
  return from_digits(digits, parts->negative, static_cast<int>(std::max<std::int64_t>(scale, 0)));
}

Decimal Decimal::from_digits(std::string_view digits, bool negative, int scale) {
  digits = without_leading_zeros(digits);
  if (digits.size() > kNarrowDigits) {
    const BigInt units{std::string(digits)};
    return from_wide({negative ? -units : units}, scale);
  }
  std::int64_t units = 0;
  for (const char digit : digits) units = units * 10 + (digit - '0');
  return Decimal(negative ? -units : units, scale);
}

Decimal Decimal::from_wide(Wide wide, int scale) {
  // Each value has one form, so that equal sums are stored as equal bytes.
  if (wide.units <= kMaxNarrow && wide.units >= -kMaxNarrow - 1)
    return Decimal(static_cast<std::int64_t>(wide.units), scale);
  Decimal result(0, scale);
  result.wide_ = std::make_shared<const Wide>(std::move(wide));
  return result;
}

Decimal::Wide Decimal::units_at(int scale) const {
  const BigInt units = wide_ ? wide_->units : BigInt(units_);
  return {scale == scale_ ? units : units * power_of_ten(scale - scale_)};
}

int Decimal::sign() const {
  if (wide_) return wide_->units.sign();
  return static_cast<int>(units_ > 0) - static_cast<int>(units_ < 0);
}

bool Decimal::within_limits() const {
  if (scale_ > kMaxScale) return false;
  return !wide_ || abs(wide_->units) < power_of_ten(kMaxIntegerDigits + scale_);
}

Decimal Decimal::normalized() const {
  if (!wide_) {
    Decimal narrow = *this;
    for (; narrow.scale_ > 0 && narrow.units_ % 10 == 0; --narrow.scale_) narrow.units_ /= 10;
    return narrow;
  }
  Wide wide = units_at(scale_);
  int scale = scale_;
  for (; scale > 0 && wide.units % 10 == 0; --scale) wide.units /= 10;
  return from_wide(std::move(wide), scale);
}

std::string Decimal::to_string() const {
  std::string text(text_size_bound(), '\0');
  text.resize(to_chars(text.data()) - text.data());
  return text;
}

char* Decimal::to_chars(char* out) const {
  if (sign() < 0) *out++ = '-';
  if (wide_) return write_with_point(out, abs(wide_->units).str(), scale_);
  std::array<char, kNarrowDigits + 2> digits{};
  const auto units = static_cast<std::uint64_t>(units_);
  char* end = std::to_chars(digits.begin(), digits.end(), units_ < 0 ? 0 - units : units).ptr;
  return write_with_point(out, {digits.begin(), end}, scale_);
}

std::size_t Decimal::text_size_bound() const {
  const std::size_t bits = wide_ ? msb(abs(wide_->units)) + 1 : 64;
  return std::max<std::size_t>(bits / 3, scale_) + 3;
}

void Decimal::encode(ByteWriter& out) const {
  if (!wide_) {
    out.byte(scale_);
    out.signed_varint(units_);
    return;
  }
  std::string magnitude;
  export_bits(wide_->units, std::back_inserter(magnitude), 8);
  out.byte(scale_ | kWideFlag | (sign() < 0 ? kNegativeWideFlag : 0));
  out.sized(magnitude);
}

Decimal Decimal::decode_wide(std::uint8_t head, ByteReader& in) {
  BigInt units;
  for (const char byte : in.sized()) units = units << 8 | static_cast<std::uint8_t>(byte);
  return from_wide({(head & kNegativeWideFlag) != 0 ? -units : units}, head & kScaleMask);
}

Decimal Decimal::operator-() const {
  if (!wide_ && units_ >= -kMaxNarrow) return Decimal(-units_, scale_);
  return from_wide({-units_at(scale_).units}, scale_);
}

Decimal& Decimal::add_slow(const Decimal& other) {
  const int scale = std::max(scale_, other.scale_);
  if (!wide_ && !other.wide_) {
    const auto left = narrow_shifted(units_, scale - scale_);
    const auto right = narrow_shifted(other.units_, scale - other.scale_);
    if (std::int64_t sum = 0; left && right && !__builtin_add_overflow(*left, *right, &sum)) {
      units_ = sum;
      scale_ = scale;
      return *this;
    }
  }
  return *this = from_wide({units_at(scale).units + other.units_at(scale).units}, scale);
}

Decimal Decimal::operator*(const Decimal& other) const {
  const int scale = scale_ + other.scale_;
  if (std::int64_t product = 0;
      !wide_ && !other.wide_ && !__builtin_mul_overflow(units_, other.units_, &product)) {
    return Decimal(product, scale);
  }
  return from_wide({units_at(scale_).units * other.units_at(other.scale_).units}, scale);
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  if (!wide_ && !other.wide_ && scale_ == other.scale_) return units_ <=> other.units_;
  return (*this - other).sign() <=> 0;
}

}  // namespace orderbase
