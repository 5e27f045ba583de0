#include "base/decimal.h"

#include <limits>

#include <gtest/gtest.h>

#include "base/expectations.h"

namespace orderbase {
namespace {

std::string largest() {
  return std::string(38, '9') + "." + std::string(18, '9');
}

std::string number(std::string_view text) {
  const auto parsed = Decimal::parse_number(text, "price");
  return parsed ? parsed->to_string() : fault_of(parsed);
}

TEST(Decimal, ComesBackWithTheDecimalsItWasGiven) {
  for (const std::string& text :
       Lines{"0", "0.00", "12.50", "-12.50", "0.001", "-0.000000000000000001", "100",
             "9223372036854775807", "9223372036854775808", "-9223372036854775808",
             "-9223372036854775809", "9.223372036854775808", largest(), "-" + largest()}) {
    EXPECT_EQ(decimal(text).to_string(), text);
  }
}

TEST(Decimal, ZeroHasNoSign) {
  EXPECT_EQ(decimal("-0.00").to_string(), "0.00");
  EXPECT_EQ(decimal("-0.00").sign(), 0);
  EXPECT_TRUE((decimal(largest()) - decimal(largest())).is_zero());
}

TEST(Decimal, RefusesWhatIsNotADecimal) {
  for (const char* text : {"", "-", ".", "-.", "abc", "1,5", "1.2.3", " 1", "1 ", "--1", "1-",
                           "1e3", "0x10", "NaN", "Infinity", "１２", "1.-5"}) {
    EXPECT_EQ(fault_of(Decimal::parse(text, "price")), "invalid_parameter price") << text;
  }
  EXPECT_FALSE(Decimal::parse(std::string_view("1\0", 2)));
}

TEST(Decimal, RefusesExtraDigitsInsteadOfRounding) {
  for (const std::string& text :
       Lines{"1" + std::string(38, '0'), "-9" + largest(), largest() + "9", "0.0000000000000000001",
             std::string(1 << 20, '7')}) {
    const auto parsed = Decimal::parse(text);
    ASSERT_EQ(fault_of(parsed), "invalid_parameter amount") << text.substr(0, 80);
    EXPECT_LT(parsed.error().message.size(), 300U);
  }
}

TEST(Decimal, ReadsTheExponentOfAJsonNumberExactly) {
  EXPECT_EQ(number("12.50"), "12.50");
  EXPECT_EQ(number("1e3"), "1000");
  EXPECT_EQ(number("1.5E+2"), "150");
  EXPECT_EQ(number("-1.2345e2"), "-123.45");
  EXPECT_EQ(number("125e-2"), "1.25");
  EXPECT_EQ(number("1e-18"), "0.000000000000000001");
  EXPECT_EQ(number("1e37"), "1" + std::string(37, '0'));
  EXPECT_EQ(number("0.001e40"), "1" + std::string(37, '0'));
  EXPECT_EQ(number("9007199254740993"), "9007199254740993");
}

TEST(Decimal, RefusesAnExponentPastTheLimits) {
  for (const char* text : {"1e38", "1e-19", "1e999999999", "1e-999999999", "1e4294967297",
                           "1e18446744073709551617", "1e-9223372036854775808", "1e", "1e+"}) {
    EXPECT_EQ(number(text), "invalid_parameter price") << text;
  }
}

TEST(Decimal, ComparesByValue) {
  EXPECT_EQ(decimal("1.50"), decimal("1.5"));
  EXPECT_FALSE(decimal("1.50").identical_to(decimal("1.5")));
  EXPECT_TRUE(decimal("1.50").identical_to(Decimal(150, 2)));
  EXPECT_LT(decimal("9.99"), decimal("10"));
  EXPECT_LT(decimal("-" + largest()), decimal("-1"));
  EXPECT_GT(decimal("9223372036854775807"), decimal("0.000000000000000001"));
}

TEST(Decimal, ASumHasTheDecimalsOfItsMostPreciseTerm) {
  EXPECT_EQ((decimal("0.1") + decimal("0.2")).to_string(), "0.3");
  EXPECT_EQ((decimal("1.5") + decimal("1.500")).to_string(), "3.000");
  EXPECT_EQ((decimal("5") + decimal("0.00")).to_string(), "5.00");
  EXPECT_EQ((decimal("2.50") - decimal("2.5")).to_string(), "0.00");
  EXPECT_EQ((decimal("6.0") * decimal("2.55")).to_string(), "15.300");
}

TEST(Decimal, ArithmeticGoesPastTheLimitsOfInput) {
  const Decimal sum = decimal(largest()) + decimal("0.000000000000000001");
  EXPECT_EQ(sum.to_string(), "1" + std::string(38, '0') + "." + std::string(18, '0'));
  EXPECT_FALSE(sum.within_limits());
  EXPECT_TRUE(decimal(largest()).within_limits());
  EXPECT_FALSE((decimal("0.0000000001") * decimal("0.000000001")).within_limits());
  EXPECT_EQ((-Decimal(std::numeric_limits<std::int64_t>::min())).to_string(),
            "9223372036854775808");
}

TEST(Decimal, AddsAndSubtractsItself) {
  Decimal value = decimal("9223372036854775807");
  const Decimal& same = value;
  value += same;
  EXPECT_EQ(value.to_string(), "18446744073709551614");
  value -= same;
  EXPECT_TRUE(value.is_zero());
}

TEST(Decimal, NormalizingDropsZerosAfterThePointOnly) {
  EXPECT_EQ(decimal("1200.00").normalized().to_string(), "1200");
  EXPECT_EQ(decimal("-0.1050").normalized().to_string(), "-0.105");
  EXPECT_EQ(decimal("0.000").normalized().to_string(), "0");
}

TEST(Decimal, ATruncatedStoredFormIsMalformed) {
  for (const std::string& text : Lines{"0", "-1234567.89", largest()}) {
    std::string bytes;
    ByteWriter out(bytes);
    decimal(text).encode(out);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      ByteReader in(std::string_view(bytes).substr(0, size));
      EXPECT_THROW(Decimal::decode(in), MalformedBytes) << text << " cut to " << size;
    }
  }
}

TEST(Decimal, AnExponentHasOneSignAtMost) {
  EXPECT_EQ(must(Decimal::parse_number("325E+1", "amount")), Decimal(3250));
  for (const char* text : {"325E+-6", "325E-+6", "325E++6"})
    EXPECT_EQ(fault_of(Decimal::parse_number(text, "amount")), "invalid_parameter amount") << text;
}

TEST(Decimal, HasOneStoredFormHoweverItWasReached) {
  const auto bytes_of = [](const Decimal& value) {
    std::string bytes;
    ByteWriter out(bytes);
    value.encode(out);
    return bytes;
  };
  for (const char* text : {"-9223372036854775809", "-9223372036854775808", "-9223372036854775807",
                           "9223372036854775807", "9223372036854775808"}) {
    const Decimal edge = decimal(text);
    for (const Decimal& step : {Decimal(5), Decimal(-5)})
      EXPECT_EQ(bytes_of(edge + step - step), bytes_of(edge)) << text;
  }
}

}  // namespace
}  // namespace orderbase
