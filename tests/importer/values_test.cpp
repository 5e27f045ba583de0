#include <gtest/gtest.h>

#include "base/expectations.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"
#include "importer/values/numbers.h"
#include "importer/values/times.h"

namespace orderbase::importer {
namespace {

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

std::string number(std::string_view text, DecimalMark mark = DecimalMark::kPoint) {
  const Result<Number> read = read_number(text, mark, "amount");
  return read ? read->value.to_string() : "refused";
}

std::string time_in_shanghai(std::string_view text, std::optional<DateOrder> order = {}) {
  const Result<Timestamp> time =
      read_time(text, {order, must(TimeZone::named("Asia/Shanghai"))}, "created_at");
  return time ? format_time(*time) : "refused";
}

TEST(Numbers, KeepTheirDigitsInEveryNotation) {
  for (const auto& [text, value] :
       Cases{{"12.50", "12.50"},
             {"+3", "3"},
             {"-.5", "-0.5"},
             {"007", "7"},
             {"1,234,567.80", "1234567.80"},
             {"12,34,567", "1234567"},
             {"1 234.5", "1234.5"},
             {"1'234.50", "1234.50"},
             {"$5", "5"},
             {"-$5.00", "-5.00"},
             {"$-5", "-5"},
             {"($1,000.00)", "-1000.00"},
             {"$ (5)", "-5"},
             {"5-", "-5"},
             {"−5", "-5"},
             {"USD 5", "5"},
             {"0.5BTC", "0.5"},
             {"¥28.16", "28.16"},
             {"28元", "28"},
             {"1.5E-07", "0.00000015"},
             {"3.1094E+02", "310.94"},
             {"1.250000e+01", "12.50000"},
             {"13639694928001122450075032506026", "13639694928001122450075032506026"}}) {
    EXPECT_EQ(number(text), value) << text;
  }
  for (const auto& [text, value] : Cases{{"12,50", "12.50"},
                                         {"1.234,5 €", "1234.5"},
                                         {"1.200", "1200"},
                                         {"1\u202F234,50", "1234.50"},
                                         {"R$ 1.000,00", "1000.00"}}) {
    EXPECT_EQ(number(text, DecimalMark::kComma), value) << text;
  }
}

TEST(Numbers, ThatCouldBeSomethingElseAreRefused) {
  for (const char* text : {"12,50",
                           "1,23,4",
                           "0,123",
                           "1234,567",
                           "1,234,56,789",
                           "1 20",
                           "1.2E+5",
                           "3.109E+02",
                           "1E+",
                           "1.2.3",
                           "-",
                           ".",
                           "5.",
                           "--5",
                           "-(5)",
                           "+5-",
                           "(5",
                           "NaN",
                           "5%",
                           "5k",
                           "5 CR DR",
                           "$5 €",
                           "0.0000000000000000001"}) {
    EXPECT_EQ(number(text), "refused") << text;
  }
  EXPECT_EQ(number("12.50", DecimalMark::kComma), "refused");
}

TEST(Numbers, HintAtTheirFilesDecimalMark) {
  EXPECT_EQ(mark_hint("1200"), MarkHint::kNone);
  EXPECT_EQ(mark_hint("Rs. 5"), MarkHint::kNone);
  EXPECT_EQ(mark_hint("1,200"), MarkHint::kAmbiguousComma);
  EXPECT_EQ(mark_hint("1.200"), MarkHint::kAmbiguousPoint);
  for (const char* text : {"12.5", "0.125", "1234.567", "1,200,000", "1,200.00"}) {
    EXPECT_EQ(mark_hint(text), MarkHint::kPoint) << text;
  }
  for (const char* text : {"12,5", "0,125", "1.200.000", "1 200,000"}) {
    EXPECT_EQ(mark_hint(text), MarkHint::kComma) << text;
  }
}

TEST(Currencies, ASignOrACodeRulesOutOtherSymbols) {
  EXPECT_TRUE(may_be_in("$", "cad"));
  EXPECT_TRUE(may_be_in("USDT", "BTCUSDT"));
  EXPECT_TRUE(may_be_in("$", "points"));
  EXPECT_FALSE(may_be_in("$", "EUR"));
  EXPECT_FALSE(may_be_in("GBP", "USD"));
  EXPECT_FALSE(may_be_in("USD", "USDT"));
  EXPECT_EQ(code_of(std::string_view("ZAR")), "ZAR");
  EXPECT_EQ(code_of(std::string_view("VAT")), "");
}

TEST(Times, TheUsualSpellingsAreRead) {
  for (const char* text : {"2025-01-15 17:41",
                           "2025/1/15 17:41:00",
                           "2025.01.15 17.41.00",
                           "15/01/2025 17:41",
                           "1/15/25 5:41 PM",
                           "15.1.2025, 17:41",
                           "Jan 15, 2025 5:41:00\u202Fpm",
                           "Wednesday, January 15th, 2025 at 5:41 p.m.",
                           "15-Jan-25 17:41",
                           "2025年1月15日 17:41",
                           "2025年01月15日 17时41分00秒",
                           "2025/1/15 下午5:41",
                           "20250115174100",
                           "202501151741",
                           "20250115T094100Z",
                           "Wed, 15 Jan 2025 09:41:00 GMT",
                           "2025-01-15 04:41:00 -0500",
                           "2025-01-15T15:11:00+05:30",
                           "2025-01-15 10:41:00.0001+01",
                           "2025-01-15 01:41:00 PST",
                           "2025-01-15 17:41 GMT+8",
                           "2025-01-15 17:41:00 +0800 CST",
                           "2025-01-15t09:41:00z",
                           "2025-01-15 17:41:00 CST",
                           "2025-01-15 09:41 Europe/London",
                           "Wed Jan 15 09:41:00 UTC 2025",
                           "1736934060",
                           "1736934060.0",
                           "1736934060000",
                           "1736934060000000",
                           "1736934060000000000"}) {
    EXPECT_EQ(time_in_shanghai(text), "2025-01-15T09:41:00.000Z") << text;
  }
  EXPECT_EQ(time_in_shanghai("20250115"), "2025-01-14T16:00:00.000Z");
  EXPECT_EQ(time_in_shanghai("2025-01-15 12:05 AM"), "2025-01-14T16:05:00.000Z");
  EXPECT_EQ(time_in_shanghai("2025-01-15 12:05:00,5 PM"), "2025-01-15T04:05:00.500Z");
  EXPECT_EQ(time_in_shanghai("1/15/2025 5 PM"), "2025-01-15T09:00:00.000Z");
  EXPECT_EQ(time_in_shanghai("12/31/99"), "1999-12-30T16:00:00.000Z");
  const char* leap_second = "2016-12-31T23:59:60Z";
  EXPECT_EQ(time_in_shanghai(leap_second), format_time(must(parse_time(leap_second, "at"))));
}

TEST(Times, TheOrderDecidesWhereTheDateDoesNot) {
  EXPECT_EQ(time_in_shanghai("03/04/25 8:00", DateOrder::kDmy), "2025-04-03T00:00:00.000Z");
  EXPECT_EQ(time_in_shanghai("03/04/25 8:00", DateOrder::kMdy), "2025-03-04T00:00:00.000Z");
  EXPECT_EQ(time_in_shanghai("03/04/25 8:00", DateOrder::kYmd), "2003-04-25T00:00:00.000Z");
  EXPECT_EQ(time_in_shanghai("2025-03-04 8:00", DateOrder::kDmy), "2025-03-04T00:00:00.000Z");
  EXPECT_EQ(time_in_shanghai("13/04/2025", DateOrder::kMdy), "refused");
}

TEST(Times, ThatAreUncertainOrImpossibleAreRefused) {
  for (const char* text :
       {"03/04/2024", "24-03-04", "2025-02-30", "2025-01-15 25:00", "2025-01-15 17:41 AM", "12345",
        "45672.5.1", "2025-01-15 17:41:00 BST", "2025-01-15 17", "2025-01-",
        "2025-01-15 17:41:00+5", "2025-01-15 17:41 +08 00", "Jan 2025", "Foo 15 2025", "0", "-"}) {
    EXPECT_EQ(time_in_shanghai(text), "refused") << text;
  }
}

TEST(Cells, IdentifiersRoundedByASpreadsheetAreRefused) {
  for (const char* text : {"1.23457E+17", "1,23457E+17", "1e+15", "1.23457E17"}) {
    EXPECT_EQ(fault_of(check_identifier(text, "ref")), "invalid_parameter ref") << text;
  }
  for (const char* text : {"17850.0", "007", "1E17", "E+1"}) {
    EXPECT_EQ(fault_of(check_identifier(text, "ref")), "ok") << text;
  }
}

TEST(Cells, PaddingAndWrappingAreTakenOff) {
  for (const auto& [cell, content] : Cases{{"\u00A0 张 三\t\u3000", "张 三"},
                                           {" \u3000 ", ""},
                                           {"=\"007\"", "007"},
                                           {"`007", "007"},
                                           {"\\N", ""},
                                           {"`a`", "`a`"},
                                           {"=1+1", "=1+1"}}) {
    EXPECT_EQ(content_of(cell), content);
  }
}

}  // namespace
}  // namespace orderbase::importer
