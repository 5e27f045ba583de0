#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"

namespace orderbase {

// An exact signed decimal that remembers how many decimals it has. Arithmetic never rounds and
// never overflows; only input is limited. Comparison is by value, so 1.50 equals 1.5.
class Decimal {
 public:
  static constexpr int kMaxIntegerDigits = 38;
  static constexpr int kMaxScale = 18;

  Decimal() = default;
  // units / 10^scale: Decimal(1250, 2) is 12.50.
  explicit Decimal(std::int64_t units, int scale = 0) : units_(units), scale_(scale) {}

  // Reads "-12.50". Errors name `param`.
  static Result<Decimal> parse(std::string_view text, std::string_view param = "amount");
  // Reads what to_string() wrote, which may be past the limits.
  static std::optional<Decimal> parse_sum(std::string_view text);
  // Reads the digits of a JSON number, which may also have an exponent.
  static Result<Decimal> parse_number(std::string_view text, std::string_view param);

  int scale() const { return scale_; }
  int sign() const;
  bool is_zero() const { return !wide_ && units_ == 0; }
  // Whether parse() would accept it. A sum or a product may exceed the limits.
  bool within_limits() const;
  // The same value without trailing zeros.
  Decimal normalized() const;
  // Equal in value and in decimals.
  bool identical_to(const Decimal& other) const { return scale_ == other.scale_ && *this == other; }

  std::string to_string() const;
  // Writes the same text, which takes at most text_size_bound() bytes, and returns its end.
  char* to_chars(char* out) const;
  std::size_t text_size_bound() const;

  // The stored form: two bytes or more.
  void encode(ByteWriter& out) const;
  static Decimal decode(ByteReader& in) {
    const std::uint8_t head = in.byte();
    if (head & kWideFlag) return decode_wide(head, in);
    return Decimal(in.signed_varint(), head & kScaleMask);
  }

  // A sum has the decimals of its most precise term, and a product those of both factors.
  Decimal operator-() const;
  Decimal& operator+=(const Decimal& other) {
    std::int64_t sum = 0;
    if (scale_ != other.scale_ || wide_ || other.wide_ ||
        __builtin_add_overflow(units_, other.units_, &sum)) {
      return add_slow(other);
    }
    units_ = sum;
    return *this;
  }
  Decimal& operator-=(const Decimal& other) { return *this += -other; }
  friend Decimal operator+(Decimal left, const Decimal& right) { return left += right; }
  friend Decimal operator-(Decimal left, const Decimal& right) { return left -= right; }
  Decimal operator*(const Decimal& other) const;

  std::strong_ordering operator<=>(const Decimal& other) const;
  bool operator==(const Decimal& other) const { return std::is_eq(*this <=> other); }

 private:
  struct Wide;

  // In the first byte of the stored form.
  static constexpr std::uint8_t kWideFlag = 0x80;
  static constexpr std::uint8_t kNegativeWideFlag = 0x40;
  static constexpr std::uint8_t kScaleMask = 0x3f;

  static Decimal decode_wide(std::uint8_t head, ByteReader& in);
  Decimal& add_slow(const Decimal& other);
  static Decimal from_wide(Wide wide, int scale);
  static Decimal from_digits(std::string_view digits, bool negative, int scale);
  Wide units_at(int scale) const;

  std::int64_t units_ = 0;
  int scale_ = 0;
  std::shared_ptr<const Wide> wide_;  // replaces units_ when they do not fit in it
};

}  // namespace orderbase
