#include <thread>

#include "counters/harness/fixture.h"

namespace orderbase::counters {
namespace {

using Values = std::vector<std::int64_t>;

COUNTER_SUITE(Counts);

SeriesQuery days(std::string_view zone_name, std::string_view from, std::string_view to) {
  const TimeZone zone = must(TimeZone::named(zone_name));
  return {"c",
          "",
          Step::k1d,
          must(parse_time_or_date(from, zone, "from")),
          must(parse_time_or_date(to, zone, "to")),
          zone};
}

// Five for each five minutes.
std::vector<Increment> steady(std::string_view from, std::string_view to) {
  std::vector<Increment> increments;
  for (Timestamp at = when(from); at < when(to); at += 5 * kMinute)
    increments.push_back({"c", "", 5, at});
  return increments;
}

std::vector<Increment> one_each(int names) {
  std::vector<Increment> increments(names);
  for (int i = 0; i < names; ++i) increments[i].name = "n" + std::to_string(i);
  return increments;
}

TEST_P(Counts, OneThatWasNeverWrittenIsEmpty) {
  EXPECT_EQ(total("c"), 0);
  EXPECT_EQ(values({"c"}), Values(60));
  EXPECT_EQ(top("c", {now - kHour}), Lines{});
  EXPECT_EQ(names(Collection::kCounters), Lines{});
  EXPECT_EQ(write(EraseCounter{"c"}), "applied");
  EXPECT_EQ(add({}), "applied");
}

TEST_P(Counts, NoMemberMeansAll) {
  add({{"c", "ann", 2}, {"c", "bob", -5}, {"c", "", 10}, {"c", "ann"}, {"other", "ann", 100}});
  EXPECT_EQ(total("c"), 8);
  EXPECT_EQ(total("c", "ann"), 3);
  EXPECT_EQ(total("c", "cy"), 0);
  EXPECT_EQ(top("c"), (Lines{"1 ann 3", "2 bob -5"}));
}

TEST_P(Counts, AnIncrementCountsAtEveryStep) {
  const Timestamp at = when("2026-06-15T11:37:43.250Z");
  add({{"c", "ann", 7, at}});
  const Lines starts{"11:37:43", "11:37:40", "11:37:00", "11:35:00",
                     "11:00:00", "09:00:00", "00:00:00"};
  for (std::size_t i = 0; i < kSteps.size(); ++i) {
    const Timestamp width = kSteps[i].width;
    const auto points =
        must(counters().series({"c", "ann", kSteps[i].step, at - width, at + width}));
    ASSERT_EQ(points.size(), 3);
    EXPECT_EQ(points[1].start % width, 0);
    EXPECT_EQ(format_time(points[1].start), "2026-06-15T" + starts[i] + ".000Z");
    EXPECT_EQ((Values{points[0].value, points[1].value, points[2].value}), (Values{0, 7, 0}));
  }
}

TEST_P(Counts, DaysFollowTheClocksOfTheZone) {
  add(steady("2026-03-06", "2026-03-11"));
  EXPECT_EQ(values(days("America/New_York", "2026-03-07", "2026-03-10")),
            (Values{1440, 1380, 1440}));
  add(steady("2025-10-24", "2025-10-29"));
  EXPECT_EQ(values(days("Europe/London", "2025-10-25", "2025-10-28")), (Values{1440, 1500, 1440}));
  add(steady("2026-04-03", "2026-04-07"));
  EXPECT_EQ(values(days("Australia/Lord_Howe", "2026-04-04", "2026-04-07")),
            (Values{1440, 1470, 1440}));
  // Its clocks skip midnight itself.
  add(steady("2025-09-05", "2025-09-10"));
  EXPECT_EQ(values(days("America/Santiago", "2025-09-06", "2025-09-09")),
            (Values{1440, 1380, 1440}));
}

TEST_P(Counts, DaysStartBetweenTheHoursWhereTheZoneDoes) {
  add({{"c", "", 1, when("2026-06-10T23:59:59.999+05:30")},
       {"c", "", 10, when("2026-06-11T00:00:00+05:30")},
       {"c", "", 100, when("2026-06-10T23:59:59.999+05:45")}});
  EXPECT_EQ(values(days("Asia/Kolkata", "2026-06-10", "2026-06-12")), (Values{101, 10}));
  EXPECT_EQ(values(days("Asia/Kathmandu", "2026-06-10", "2026-06-12")), (Values{100, 11}));
  EXPECT_EQ(values(days("UTC", "2026-06-10", "2026-06-12")), (Values{111, 0}));
}

TEST_P(Counts, ADayThatCannotBeRightIsRefused) {
  now = when("1971-06-15");
  const auto points = counters().series(days("Africa/Monrovia", "1971-06-10", "1971-06-12"));
  EXPECT_EQ(fault_of(points), "invalid_parameter tz");
  EXPECT_TRUE(mentions(points, "quarter of an hour"));
}

TEST_P(Counts, AReplyHasAtMostTenThousandBuckets) {
  EXPECT_EQ(values({"c", "", Step::k1s, now - 10'000 * kSecond, now}).size(), 10'000);
  const auto more = counters().series({"c", "", Step::k1s, now - 10'001 * kSecond, now});
  EXPECT_EQ(fault_of(more), "invalid_parameter step");
  EXPECT_TRUE(mentions(more, "step 5s would do"));
  EXPECT_EQ(fault_of(counters().series({"c", "", Step::k1d, now, kLatestTime})),
            "invalid_parameter step");
  EXPECT_EQ(fault_of(counters().series({"c", "", Step::k1m, now, now - 1})),
            "invalid_parameter to");
}

TEST_P(Counts, TopSharesRanksAndKeepsToItsRange) {
  const Timestamp from = when("2026-06-15T08:14:59Z");
  const Timestamp to = when("2026-06-15T11:00:01Z");
  add({{"c", "early", 99, from - 1},
       {"c", "d", 9, from},
       {"c", "b", 5, from + kHour},
       {"c", "a", 5, to - 1},
       {"c", "e", 1, from + 1},
       {"c", "late", 99, to},
       {"c", "zero", 3, from},
       {"c", "zero", -3, to - 1}});
  EXPECT_EQ(top("c", {from, to}), (Lines{"1 d 9", "2 a 5", "2 b 5", "4 e 1"}));
  EXPECT_EQ(top("c", {from, to}, 2), (Lines{"1 d 9", "2 a 5"}));
  EXPECT_EQ(top("c", {to}), Lines{"1 late 99"});
  EXPECT_EQ(top("c", {{}, from}), Lines{"1 early 99"});
}

TEST_P(Counts, TopReadsManyMembersAndBuckets) {
  std::vector<Increment> increments;
  for (int i = 0; i < 3'000; ++i) increments.push_back({"c", "m" + std::to_string(i), i});
  for (int day = 0; day < 300; ++day) increments.push_back({"c", "daily", 20, now - day * kDay});
  add(increments);
  EXPECT_EQ(top("c", {now - 200 * kDay}, 2), (Lines{"1 daily 4020", "2 m2999 2999"}));
}

TEST_P(Counts, ValuesAreExactToTheEndsOfTheRange) {
  EXPECT_EQ(add({{"up", "m", kMaxValue - 1}, {"down", "m", -kMaxValue}}), "applied");
  EXPECT_EQ(add({{"up", "m"}}), "applied");
  EXPECT_EQ(add({{"up", "other"}}), "invalid_parameter increments");
  EXPECT_EQ(add({{"down", "m", -1}}), "invalid_parameter increments");
  EXPECT_EQ(add({{"up", "m", 5}, {"up", "m", -7}}), "applied");
  EXPECT_EQ(total("up"), kMaxValue - 2);
  EXPECT_EQ(top("down"), Lines{"1 m -9007199254740991"});
  EXPECT_EQ(values({"up", "m", Step::k1s, now, now + 1}), Values{kMaxValue - 2});
}

TEST_P(Counts, ABucketOrAMemberCannotLeaveTheRangeEither) {
  add({{"c", "a", kMaxValue}, {"c", "b", -kMaxValue, now - 2 * kDay}});
  EXPECT_EQ(add({{"c", "", 1}}), "invalid_parameter increments");
  EXPECT_EQ(add({{"c", "a", 1, now - kDay}}), "invalid_parameter increments");
  EXPECT_EQ(add({{"c", "b", 1, now - kDay}}), "applied");
  // Each quarter of this hour is in range, and the day in UTC too.
  add({{"sum", "", kMaxValue, now},
       {"sum", "", 1, now + 20 * kMinute},
       {"sum", "", -1, now + kHour}});
  EXPECT_TRUE(
      mentions(counters().series({"sum", "", Step::k1h, now, now + 1}), "out of the range"));
}

TEST_P(Counts, ValuesNearTheLimitAreCheckedYearsApart) {
  const Timestamp later = now + 3650 * kDay;
  add({{"c", "", kMaxValue}, {"c", "", -kMaxValue, later}});
  must(counters().clean());
  std::vector<Increment> increments;
  for (int member = 0; member < 200; ++member) {
    increments.push_back({"c", std::to_string(member), -1});
    increments.push_back({"c", std::to_string(member), 1, later});
  }
  EXPECT_EQ(add(increments), "applied");
  EXPECT_EQ(add({{"c", "", 200}, {"c", "", -201, later}}), "invalid_parameter increments");
  EXPECT_EQ(add({{"c", "", 200}, {"c", "", -200, later}}), "applied");
}

TEST_P(Counts, ARefusedRequestChangesNothingAndKeepsItsRefFree) {
  add({{"full", "", kMaxValue}});
  std::vector<Increment> increments = one_each(40);
  increments.push_back({"full"});
  EXPECT_EQ(add(increments, "r"), "invalid_parameter increments");
  increments.back() = {"c", "", 1, -1};
  EXPECT_EQ(add(increments, "r"), "invalid_parameter increments[40].at");
  increments.back().at = now + kFurthestAhead + 1;
  EXPECT_EQ(add(increments, "r"), "invalid_parameter increments[40].at");
  EXPECT_EQ(names(Collection::kCounters), Lines{"full"});
  EXPECT_EQ(add(one_each(3), "r"), "applied");
}

TEST_P(Counts, ARefCountsOnceForADay) {
  EXPECT_EQ(add(one_each(40), "r"), "applied");
  now += kDay - 1;
  must(counters().clean());
  close();
  EXPECT_EQ(add(one_each(40), "r"), "repeated");
  EXPECT_EQ(add({{"n7", "", 5}, {"another"}}, "r"), "repeated");
  EXPECT_EQ(add({{"n7", "", kMaxValue}, {"n7", "", kMaxValue}}, "r"), "repeated");
  EXPECT_EQ(change("board", R"({"member":"ann"})", "r"), "applied");
  EXPECT_EQ(total("n7"), 1);
  EXPECT_EQ(total("another"), 0);
  now += 1;
  EXPECT_EQ(add(one_each(40), "r"), "applied");
  EXPECT_EQ(total("n7"), 2);
}

TEST_P(Counts, NamesArePlainText) {
  const Lines all{" ", "*", "1", "a", "a b", "a:1", "a:1:b", "{a}", "{a}b", "{}", "}{", "页面"};
  for (std::size_t i = 0; i < all.size(); ++i)
    add({{all[i], all[i], static_cast<int>(i) + 1}}, all[i]);
  EXPECT_EQ(names(Collection::kCounters), all);
  EXPECT_EQ(must(counters().names(Collection::kCounters, "a", 2)), (Lines{"a b", "a:1"}));
  write(EraseCounter{"*"});
  for (std::size_t i = 0; i < all.size(); ++i)
    EXPECT_EQ(total(all[i], all[i]), all[i] == "*" ? 0 : i + 1);
}

TEST_P(Counts, ADeletedCounterStartsAgainFromNothing) {
  add(steady("2026-06-10", "2026-06-15"));
  add({{"c", "ann", 5}, {"kept"}});
  must(counters().clean());
  EXPECT_EQ(write(EraseCounter{"c"}), "applied");
  EXPECT_EQ(names(Collection::kCounters), Lines{"kept"});
  add({{"c", "bob"}});
  for (int round = 0; round < 2; ++round, must(counters().clean()), close()) {
    EXPECT_EQ(top("c"), Lines{"1 bob 1"});
    EXPECT_EQ(values(days("Asia/Tokyo", "2026-06-13", "2026-06-16")), (Values{0, 0, 1}));
    EXPECT_EQ(total("kept"), 1);
  }
}

TEST_P(Counts, ConcurrentRetriesCountOnce) {
  counters();
  std::atomic<bool> is_done = false;
  const std::jthread reader([&] {
    for (std::int64_t seen = 0; !is_done; must(counters().clean())) {
      EXPECT_LE(std::exchange(seen, total("n0")), total("n0"));
      EXPECT_LE(top("n0").size() + page("b", {"n"}).size(), 1);
    }
  });
  std::vector<std::jthread> writers(4);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      for (int i = 0; i < 50; ++i) {
        add(one_each(5), std::to_string(i));
        change("b", R"({"member":"m","add":{"n":1}})", std::to_string(i));
      }
    });
  }
  writers.clear();
  is_done = true;
  for (const Increment& one : one_each(5)) EXPECT_EQ(total(one.name), 50);
  EXPECT_EQ(page("b", {"n"}), Lines{"1 m n=50"});
}

}  // namespace
}  // namespace orderbase::counters
