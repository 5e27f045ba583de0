// Decimal against big integers, most of all where its units stop fitting in 64 bits.

#include <algorithm>
#include <functional>
#include <sstream>

#include <boost/multiprecision/cpp_int.hpp>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/decimal.h"
#include "base/expectations.h"

namespace orderbase {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

Integer power(int base, int exponent) {
  return pow(Integer(base), exponent);
}

struct Exact {
  Integer units;
  int scale = 0;

  Integer at(int other_scale) const { return units * power(10, other_scale - scale); }

  std::string text() const {
    std::string digits = abs(units).str();
    digits.insert(0, std::max(0, scale + 1 - static_cast<int>(digits.size())), '0');
    if (scale > 0) digits.insert(digits.size() - scale, ".");
    return (units < 0 ? "-" : "") + digits;
  }
};

int between(int low, int high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

Integer any_magnitude(int scale) {
  switch (between(0, 4)) {
    case 0:
      return between(0, 2000);
    case 1:
      return power(2, between(61, 64)) + between(-2, 2);
    case 2:  // overflows once it is brought to a larger scale
      return power(2, 63) / power(10, between(0, 18)) + between(-1, 1);
    case 3:
      return power(10, between(0, Decimal::kMaxIntegerDigits + scale - 1)) - between(0, 1);
    default:
      return power(7, between(1, 90)) % power(10, Decimal::kMaxIntegerDigits + scale);
  }
}

Exact any_exact() {
  const int scale = between(0, 1) == 0 ? between(0, 1) : between(0, Decimal::kMaxScale);
  const Integer magnitude = any_magnitude(scale);
  Exact value{between(0, 1) == 0 ? magnitude : -magnitude, scale};
  RC_LOG() << value.text() << '\n';
  return value;
}

// RapidCheck's own macros draw a new seed on every run.
void expect_always(const std::function<void()>& property) {
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = 1500;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
  if (result.is<rc::detail::SuccessResult>()) return;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  ADD_FAILURE() << message.str();
}

TEST(DecimalProperty, SumsDifferencesAndProductsAreExact) {
  expect_always([] {
    const Exact a = any_exact();
    const Exact b = any_exact();
    const int scale = std::max(a.scale, b.scale);
    const Decimal left = decimal(a.text());
    const Decimal right = decimal(b.text());
    RC_ASSERT((left + right).to_string() == Exact({a.at(scale) + b.at(scale), scale}).text());
    RC_ASSERT((left - right).to_string() == Exact({a.at(scale) - b.at(scale), scale}).text());
    RC_ASSERT((left * right).to_string() == Exact({a.units * b.units, a.scale + b.scale}).text());
    RC_ASSERT((-left).to_string() == Exact({-a.units, a.scale}).text());
    RC_ASSERT((left + right - right - left).is_zero());
  });
}

TEST(DecimalProperty, OrderFollowsValue) {
  expect_always([] {
    const Exact a = any_exact();
    const Exact b = any_exact();
    const Integer difference = a.at(Decimal::kMaxScale) - b.at(Decimal::kMaxScale);
    const Decimal left = decimal(a.text());
    const Decimal right = decimal(b.text());
    RC_ASSERT((left < right) == (difference < 0));
    RC_ASSERT((left == right) == (difference == 0));
    RC_ASSERT(left.sign() == a.units.sign());
  });
}

TEST(DecimalProperty, EqualValuesNormalizeAlike) {
  expect_always([] {
    const Exact a = any_exact();
    const Decimal given = decimal(a.text());
    const Decimal padded = decimal(Exact{a.at(Decimal::kMaxScale), Decimal::kMaxScale}.text());
    RC_ASSERT(given.normalized() == given);
    RC_ASSERT(given.normalized().to_string() == padded.normalized().to_string());
  });
}

TEST(DecimalProperty, TheStoredFormKeepsValueAndDecimals) {
  expect_always([] {
    const Decimal first = decimal(any_exact().text());
    const Decimal sum = first + decimal(any_exact().text());
    std::string bytes;
    ByteWriter out(bytes);
    first.encode(out);
    sum.encode(out);
    ByteReader in(bytes);
    RC_ASSERT(Decimal::decode(in).to_string() == first.to_string());
    RC_ASSERT(Decimal::decode(in).to_string() == sum.to_string());
    RC_ASSERT(in.at_end());
  });
}

TEST(DecimalProperty, AnExponentOnlyMovesThePoint) {
  expect_always([] {
    const Exact a = any_exact();
    const std::string number = a.units.str() + "e-" + std::to_string(a.scale);
    RC_ASSERT(must(Decimal::parse_number(number, "amount")).to_string() == a.text());
  });
}

}  // namespace
}  // namespace orderbase
