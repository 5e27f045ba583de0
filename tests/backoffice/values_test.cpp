#include <gtest/gtest.h>

#include "backoffice/amount_key.h"
#include "backoffice/office.h"
#include "backoffice/periods.h"
#include "store/harness/prng.h"

namespace orderbase::backoffice {
namespace {

TEST(AmountKey, SortsAsAmountsDo) {
  Prng prng(1);
  std::vector<Decimal> amounts{decimal(std::string(38, '9') + ".000000000000000001"),
                               decimal("-" + std::string(38, '9')), decimal("0.000")};
  while (amounts.size() < 300) amounts.emplace_back(prng.between(-130, 130), prng.between(0, 3));
  for (const Decimal& left : amounts) {
    for (const Decimal& right : amounts) {
      ASSERT_TRUE((amount_key(left) <=> amount_key(right)) == (left <=> right))
          << left.to_string() << " " << right.to_string();
    }
  }
}

TEST(Periods, HoldEveryMomentWhereClocksWentBackOverMidnight) {
  Periods days(Period::kDay, must(TimeZone::named("America/St_Johns")));
  const Timestamp midnight = time_at("2010-11-07T02:30:00Z");
  for (const Timestamp minutes : {0, 2, 59, 61}) {
    days.around(0);
    EXPECT_EQ(days.around(midnight + minutes * kMinute).start, midnight) << minutes;
  }
}

TEST(Periods, AnHourIsCutShortWhereClocksMoveByHalfOfOne) {
  Periods hours(Period::kHour, must(TimeZone::named("Australia/Lord_Howe")));
  const Timestamp change = time_at("2026-10-03T15:30:00Z");
  EXPECT_EQ(hours.around(change - 1).start, change - kHour);
  EXPECT_EQ(hours.around(change + kMinute).start, change);
  EXPECT_EQ(hours.around(change).end, change + 30 * kMinute);
}

class Words : public testing::Test, public Office {
 protected:
  // Enough others that the index is asked.
  void SetUp() override { put_all(std::vector<Command>(700, create({.created_at = 9}))); }

  void sell(const std::string& ref, const std::string& name, const std::string& detail = "") {
    Items items;
    items.push_back({.sku = "hidden", .name = name});
    put(create({.ref = ref, .items = items, .detail = detail, .created_at = 1}));
  }
};

TEST_F(Words, AreFoundInAnyCaseWidthAndForm) {
  sell("1", "Straße ΟΔΟΣ Москва");
  sell("2", "ＡＢＣ１２３ cafe\u0301");
  sell("3", "İSTANBUL ısparta");
  sell("4", "小米蓝牙耳机\u3000Pro");
  for (const char* text : {"STRASSE", "οδοσ", "δος", "МОСК", "ва"})
    EXPECT_EQ(refs_with(text), Lines{"1"}) << text;
  for (const char* text : {"abc123", "CAFÉ", "é"}) EXPECT_EQ(refs_with(text), Lines{"2"}) << text;
  for (const char* text : {"istanbul", "ISPARTA"}) EXPECT_EQ(refs_with(text), Lines{"3"}) << text;
  for (const char* text : {"耳机", "机", "小", "蓝牙耳机 pro", "耳机\u3000小米"})
    EXPECT_EQ(refs_with(text), Lines{"4"}) << text;
  EXPECT_EQ(refs_with("小耳"), Lines{});
}

TEST_F(Words, AreInValuesAtAnyDepthAndNotInKeys) {
  sell("1", "", R"({"gift":{"notes":["line\none",{"phone":13800138000}],"wrapped":true}})");
  for (const char* text : {"line one", "0013800"}) EXPECT_EQ(refs_with(text), Lines{"1"}) << text;
  for (const char* text : {"gift", "true", "hidden", "ann", "lineone"})
    EXPECT_EQ(refs_with(text), Lines{}) << text;
}

TEST_F(Words, MayHoldAnyPunctuation) {
  for (char mark = '!'; mark <= '~'; ++mark) {
    if (std::isalnum(mark) == 0) sell("r" + std::to_string(mark), std::string("ab") + mark + "cd");
  }
  for (char mark = '!'; mark <= '~'; ++mark) {
    if (std::isalnum(mark) != 0) continue;
    for (const std::string& text : {std::string(1, mark), std::string("b") + mark + "c"})
      EXPECT_EQ(refs_with(text), Lines{"r" + std::to_string(mark)}) << text;
  }
}

}  // namespace
}  // namespace orderbase::backoffice
