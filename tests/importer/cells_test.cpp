#include "importer/cells.h"

#include <gtest/gtest.h>

namespace orderbase::importer {
namespace {

std::string number(std::string_view text, const Notation& notation = {}) {
  const Result<Decimal> value = read_number(text, notation, "amount");
  return value ? value->to_string() : "refused";
}

std::string time_in_shanghai(std::string_view text) {
  const Result<Timestamp> value =
      read_time(text, {.timezone = TimeZone::named("Asia/Shanghai").value()}, "created_at");
  return value ? format_time(*value) : "refused";
}

TEST(Cells, NumbersKeepTheirDigits) {
  EXPECT_EQ(number("12.50"), "12.50");
  EXPECT_EQ(number("+3"), "3");
  EXPECT_EQ(number("-.5"), "-0.5");
  EXPECT_EQ(number("13639694928001122450075032506026"), "13639694928001122450075032506026");
}

TEST(Cells, NumbersThatAreNotPlainAreRefused) {
  for (const char* text : {"1,200", "12,50", "1 200", "$5", "(5)", "5-", "1.2E+5", "1.2.3", "-",
                           ".", "5.", "--5", "NaN", "0.0000000000000000001"}) {
    EXPECT_EQ(number(text), "refused") << text;
  }
}

TEST(Cells, APointMaySeparateThousandsWhereOtherNumbersHaveCommas) {
  EXPECT_EQ(number("1.200"), "1.200");
  EXPECT_EQ(number("1.200", {.has_decimal_commas = true}), "refused");
  EXPECT_EQ(number("1.20", {.has_decimal_commas = true}), "1.20");
  EXPECT_TRUE(may_have_decimal_comma("1.234,5"));
  EXPECT_FALSE(may_have_decimal_comma("1,234.5"));
}

TEST(Cells, AnOffsetOverridesTheZone) {
  EXPECT_EQ(time_in_shanghai("2025-01-15"), "2025-01-14T16:00:00.000Z");
  EXPECT_EQ(time_in_shanghai("2025/1/5 9:05"), "2025-01-05T01:05:00.000Z");
  EXPECT_EQ(time_in_shanghai("2025-01-15 17:41:00 -0500"), "2025-01-15T22:41:00.000Z");
  EXPECT_EQ(time_in_shanghai("2025-01-15T17:41:00.5+05:30"), "2025-01-15T12:11:00.500Z");
  EXPECT_EQ(time_in_shanghai("2025-01-15 17:41:00.123456+01"), "2025-01-15T16:41:00.123Z");
  EXPECT_EQ(time_in_shanghai("2025-01-15 17:41:00 UTC"), "2025-01-15T17:41:00.000Z");
}

TEST(Cells, EveryTimeThatTheApiAcceptsIsRead) {
  EXPECT_EQ(time_in_shanghai("2025-01-01t10:00:00z"), "2025-01-01T10:00:00.000Z");
  const char* leap_second = "2016-12-31T23:59:60Z";
  EXPECT_EQ(time_in_shanghai(leap_second), format_time(parse_time(leap_second, "at").value()));
}

TEST(Cells, TimesThatAreUncertainOrImpossibleAreRefused) {
  for (const char* text :
       {"03/04/2024", "24-03-04", "2025-02-30", "2025-01-15 25:00", "2025-01-15 5:41 PM", "45672",
        "2025-01-15 17:41:00 CST", "2025-01-15 17", "2025-01-", "2025-01-15 17:41:00+5"}) {
    EXPECT_EQ(time_in_shanghai(text), "refused") << text;
  }
}

TEST(Cells, IdentifiersRoundedByASpreadsheetAreRefused) {
  for (const char* text : {"1.23457E+17", "1,23457E+17", "1e+15"}) {
    EXPECT_FALSE(read_identifier(text, "ref").has_value()) << text;
  }
  for (const char* text : {"17850.0", "007", "1E17", "E+1"}) {
    EXPECT_EQ(read_identifier(text, "ref").value(), text);
  }
}

TEST(Cells, PaddingOfEveryKindIsTrimmed) {
  EXPECT_EQ(trimmed("\u00A0 张 三\t\u3000"), "张 三");
  EXPECT_EQ(trimmed(" \u3000 "), "");
}

}  // namespace
}  // namespace orderbase::importer
