#include "base/time.h"

#include <ctime>
#include <random>

#include <gtest/gtest.h>

#include "base/expectations.h"

namespace orderbase {
namespace {

std::string shown(const Result<Timestamp>& time) {
  return time ? format_time(*time) : fault_of(time);
}

std::string reread(std::string_view text) {
  return shown(parse_time(text, "at"));
}

std::string in_zone(std::string_view zone, const CivilTime& time) {
  return format_time(must(TimeZone::named(zone)).to_timestamp(time));
}

TEST(Time, CountsMillisecondsFrom1970) {
  EXPECT_EQ(must(parse_time("1970-01-01T00:00:00Z", "at")), 0);
  EXPECT_EQ(must(parse_time("2001-09-09T01:46:40.007Z", "at")), 1'000'000'000'007);
  EXPECT_EQ(format_time(kLatestTime), "9999-12-31T23:59:59.999Z");
}

TEST(Time, AppliesTheOffset) {
  EXPECT_EQ(reread("2026-03-01T07:00:00+08:00"), "2026-02-28T23:00:00.000Z");
  EXPECT_EQ(reread("2025-12-31T20:45:00-03:30"), "2026-01-01T00:15:00.000Z");
  EXPECT_EQ(reread("2026-03-01t08:00:00z"), "2026-03-01T08:00:00.000Z");
}

TEST(Time, DropsDigitsPastTheMillisecond) {
  EXPECT_EQ(reread("2026-03-01T08:00:00.5Z"), "2026-03-01T08:00:00.500Z");
  EXPECT_EQ(reread("2026-03-01T08:00:59.99999999999999999999999Z"), "2026-03-01T08:00:59.999Z");
}

TEST(Time, RefusesWhatIsNotRfc3339) {
  for (const char* text :
       {"", "now", "1772352000", "2026-03-01", "2026-03-01T08:00:00", "2026-03-01T08:00Z",
        "2026-3-1T08:00:00Z", "2026-02-29T08:00:00Z", "2100-02-29T08:00:00Z",
        "2026-13-01T08:00:00Z", "2026-03-00T08:00:00Z", "2026-03-01T24:00:00Z",
        "2026-03-01T08:60:00Z", "2026-03-01T08:00:61Z", "2026-03-01T08:00:00.Z",
        "2026-03-01T08:00:00Zx", "2026-03-01T08:00:00+24:00", "2026-03-01T08:00:00+08:60",
        "2026-03-01T-8:00:00Z"}) {
    EXPECT_EQ(reread(text), "invalid_parameter at") << text;
  }
}

TEST(Time, AgreesWithTheCLibraryAndReadsWhatItWrites) {
  std::mt19937_64 random(1);  // NOLINT(cert-*): the same times on every run
  for (int i = 0; i < 5000; ++i) {
    const auto time = static_cast<Timestamp>(random() % (kLatestTime + 1));
    const std::time_t seconds = time / 1000;
    std::tm parts{};
    std::string expected(32, '\0');
    expected.resize(std::strftime(expected.data(), 32, "%FT%T", gmtime_r(&seconds, &parts)));
    ASSERT_EQ(format_time(time),
              expected + "." + std::to_string(1000 + time % 1000).substr(1) + "Z");
    ASSERT_EQ(must(parse_time(format_time(time), "at")), time);
  }
}

TEST(Time, ADateIsTheStartOfThatDayInTheZone) {
  const TimeZone shanghai = must(TimeZone::named("Asia/Shanghai"));
  EXPECT_EQ(shown(parse_time_or_date("2026-03-01", {}, "to")), "2026-03-01T00:00:00.000Z");
  EXPECT_EQ(shown(parse_time_or_date("2026-03-01", shanghai, "to")), "2026-02-28T16:00:00.000Z");
  EXPECT_EQ(shown(parse_time_or_date("2026-03-01T00:00:00Z", shanghai, "to")),
            "2026-03-01T00:00:00.000Z");
  EXPECT_EQ(shown(parse_time_or_date("2026-02-30", shanghai, "to")), "invalid_parameter to");
}

TEST(TimeZone, ASkippedTimeIsTheMomentOfTheChange) {
  EXPECT_EQ(in_zone("Europe/London", {2021, 3, 28, 1, 30}), "2021-03-28T01:00:00.000Z");
  EXPECT_EQ(in_zone("America/Sao_Paulo", {2018, 11, 4}), "2018-11-04T03:00:00.000Z");
}

TEST(TimeZone, ARepeatedTimeIsTheFirst) {
  EXPECT_EQ(in_zone("Europe/London", {2021, 10, 31, 1, 30, 0, 250}), "2021-10-31T00:30:00.250Z");
}

TEST(TimeZone, RefusesWhatIsNotAnIanaName) {
  for (const char* name :
       {"", "Mars/Olympus", "Europe", "/usr/share/zoneinfo/UTC", "../zoneinfo/Europe/London"}) {
    EXPECT_EQ(fault_of(TimeZone::named(name)), "invalid_parameter tz") << name;
  }
}

TEST(CivilTime, KnowsWhichTimesExist) {
  EXPECT_TRUE((CivilTime{2000, 2, 29, 23, 59, 59, 999}.exists()));
  EXPECT_FALSE((CivilTime{2024, 2, 30}.exists()));
  EXPECT_FALSE((CivilTime{2024, 4, 31}.exists()));
  EXPECT_FALSE((CivilTime{2024, 257, 1}.exists()));
  EXPECT_FALSE((CivilTime{2024, 1, 1, 25}.exists()));
  EXPECT_FALSE((CivilTime{2024, 1, 1, 0, -1}.exists()));
}

}  // namespace
}  // namespace orderbase
