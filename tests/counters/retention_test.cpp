#include "counters/harness/fixture.h"
#include "store/harness/prng.h"

namespace orderbase::counters {
namespace {

using Values = std::vector<std::int64_t>;

COUNTER_SUITE(StepRetention);

TEST_P(StepRetention, ARangeBeyondAStepNamesOneThatWouldDo) {
  const auto from = [&](Step step, Timestamp ago) {
    return counters().series({"c", "", step, now - ago, now - ago + kHour});
  };
  EXPECT_EQ(fault_of(from(Step::k1s, 6 * kHour)), "ok");
  EXPECT_EQ(fault_of(from(Step::k1s, 7 * kHour)), "invalid_parameter from");
  EXPECT_TRUE(mentions(from(Step::k1s, 7 * kHour), "step 5s would do"));
  EXPECT_TRUE(mentions(from(Step::k1s, 40 * kDay), "step 1h would do"));
  EXPECT_TRUE(mentions(from(Step::k5h, 1000 * kDay), "step 1d would do"));
  EXPECT_TRUE(mentions(from(Step::k1d, 2000 * kDay), "no step"));
  EXPECT_EQ(values({"c", "", Step::k1m, {}, now - 7 * kDay + kSecond}).size(), 1);
  EXPECT_EQ(fault_of(counters().series({"c", "", Step::k1m, {}, now - 8 * kDay})),
            "invalid_parameter to");
}

TEST_P(StepRetention, ALateIncrementCountsWhereverItIsStillKept) {
  add({{"c"}});
  must(counters().clean());
  add({{"c", "old", 5, now - 40 * kDay}, {"c", "ancient", 7, when("1999-01-01")}});
  must(counters().clean());
  EXPECT_EQ(total("c"), 13);
  EXPECT_EQ(values({"c", "", Step::k1h, now - 40 * kDay, now - 40 * kDay + 1}), Values{5});
  EXPECT_EQ(top("c"), (Lines{"1 ancient 7", "2 old 5"}));
  EXPECT_EQ(fault_of(counters().top("c", {when("2001-01-01")}, 10)), "invalid_parameter from");
}

TEST_P(StepRetention, TopSaysHowFarItWidenedAnOldRange) {
  add({{"c", "a", 1, when("2026-01-01")}, {"c", "b", 1, when("2026-02-01T10:01:00Z")}, {"c", "z"}});
  const Top found =
      must(counters().top("c", {when("2026-02-01T10:07:00Z"), when("2026-06-12T10:07:30Z")}, 10));
  EXPECT_EQ(describe(found), Lines{"1 b 1"});
  EXPECT_EQ(found.period.from, when("2026-02-01T10:00:00Z"));
  EXPECT_EQ(found.period.to, when("2026-06-12T10:08:00Z"));
}

TEST_P(StepRetention, ALongerRetentionDoesNotPassOffWhatIsGoneAsZero) {
  const SeriesQuery then{"c", "", Step::k1s, now, now + 1};
  add({{"c"}});
  now += 2 * kDay;
  must(counters().clean());
  close();
  retention = must(Retention::parse("1s=30d", "retention"));
  EXPECT_TRUE(mentions(counters().series(then), "step 1m would do"));
}

TEST_P(StepRetention, SpaceStaysFlatOverAMonthAndReturnsWhenWritesStop) {
  retention = must(Retention::parse("1s=1h,5s=6h,1m=1d,5m=1d,1h=2d,5h=2d,1d=2d", "retention"));
  Prng prng(1);
  std::vector<std::uint64_t> bytes;
  std::int64_t sent = 0;
  for (int half_days = 1; half_days <= 60; ++half_days) {
    now += kDay / 2;
    std::vector<Increment> increments(150);
    for (Increment& one : increments) {
      one = {prng.one_of({"a", "b"}), "member-" + std::to_string(prng.between(1, 20)), 1,
             now - prng.between(0, kDay / 2)};
      sent += one.name == "a" ? 1 : 0;
    }
    add(increments, "ref-" + std::to_string(half_days));
    add({{"passing", std::to_string(half_days)}});
    write(EraseCounter{"passing"});
    must(counters().clean());
    bytes.push_back(storage().bytes());
  }
  // RocksDB's size rises and falls with its compactions, so this compares periods, not instants.
  const std::uint64_t early = *std::max_element(bytes.begin() + 8, bytes.begin() + 24);
  EXPECT_LT(*std::max_element(bytes.begin() + 44, bytes.end()), early * 5 / 4);

  now += 300 * kDay;
  must(counters().clean());
  EXPECT_LT(storage().bytes(), early / 2);
  EXPECT_EQ(total("a"), sent);
}

}  // namespace
}  // namespace orderbase::counters
