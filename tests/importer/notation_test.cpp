// Values and marks as exports write them.

#include <fmt/format.h>

#include "importer/import_fixture.h"
#include "orders/limits.h"

namespace orderbase::importer {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Notation = ImportTest;

TEST_F(Notation, ACurrencyCodeHasOneSpellingButOtherSymbolsAreAskedAbout) {
  const ImportResult result = load("ref,currency,amount\n1,USD,7\n2,usd,4\n3,Eur,1\n4,gold,2\n");
  EXPECT_EQ(result.totals,
            (ImportCounts::Sums{{"USD", Decimal(11)}, {"EUR", Decimal(1)}, {"gold", Decimal(2)}}));
  EXPECT_THAT(refusal("currency,amount\nBTC,1\nbtc,2\n"), HasSubstr("look like one"));
}

TEST_F(Notation, DashesAreEmptyButNeverAStatus) {
  const ImportResult result = load(
      "ref,buyer,item,qty,refunded,status,amount\n1,ann,Mug,1,-,paid,20\n"
      "2,--,--,--,N/A,paid,-15\n3,bo,Mug,1,0,--,5\n");
  EXPECT_THAT(stored(), ElementsAre("1 ann 20 1", "2 guest -15 0"));
  EXPECT_THAT(result.first_reasons, ElementsAre(HasSubstr(R"(status "--")")));
}

TEST_F(Notation, ASignMayBeGuardedOrBeADebitsMark) {
  load("ref,amount\n1,'-4.00\n2,'+3\n3,7.00 CR\n4,$2.50 Dr.\n5,DR 1\n6,-1 DR\n");
  EXPECT_THAT(stored(), ElementsAre("1 guest -4.00 0", "2 guest 3 0", "3 guest 7.00 0",
                                    "4 guest -2.50 0", "5 guest -1 0"));
}

TEST_F(Notation, ACreditAmongUnmarkedAmountsIsNegativeInItsRejectsToo) {
  EXPECT_EQ(
      load("ref,amount,date\n1,9,2024-03-01\n2,4 CR,2024-03-02\n3,2 CR,2024-03-32\n").rejected, 1U);
  std::string mended = read("rejects.csv");
  load(mended.replace(mended.rfind("03-32"), 5, "03-03"));
  EXPECT_THAT(stored(), ElementsAre("1 guest 9 0", "2 guest -4 0", "3 guest -2 0"));
}

TEST_F(Notation, RefundsMayHaveAMinusIfAllDo) {
  EXPECT_EQ(load("ref,amount,refunded\n1,7,-2\n2,4,0\n3,5,(1)\n").settled.at("USD"), Decimal(13));
  EXPECT_EQ(load("ref,amount,refunded\n4,7,-2\n5,4,1\n").rejected, 1U);
  EXPECT_EQ(load(read("rejects.csv")).rejected, 1U);
}

TEST_F(Notation, ASpreadsheetsSerialIsALocalTime) {
  user_options.timezone = must(TimeZone::named("Europe/Berlin"));
  EXPECT_EQ(
      load("ref;date;amount\n1;45352;1\n2;45353.5;1\n3;45474,3958333333;1\n4;12345;1\n").rejected,
      1U);
  EXPECT_THAT(times(), ElementsAre("2024-02-29T23:00", "2024-03-02T11:00", "2024-07-01T07:30"));
}

TEST_F(Notation, ABackslashEscapesAQuoteOnlyWhereTheRowNeedsIt) {
  load(R"(ref,item,amount
1,"pan 12\", blue",1
2,"say \"hi\"",1
3,"C:\mugs\",1
4,"12\"",1
5,"{""a"":""\""
b""}",1
)");
  Lines names;
  for (const Order& order : orders()) names.emplace_back(*(*order.items.begin()).name);
  EXPECT_THAT(names, ElementsAre("pan 12\", blue", "say \"hi\"", "C:\\mugs\\", "12\"",
                                 "{\"a\":\"\\\"\nb\"}"));
}

TEST_F(Notation, TotalsMayStandUnderTheDates) {
  for (const char* label : {"Transactions Total", "Total for January", "Yhteensä"}) {
    const ImportResult result = load(fmt::format(
        "Date,Description,Amount\n01/15/2025,Sale,$10.00\n01/16/2025,Sale,$4.00\n{},,$14.00\n",
        label));
    EXPECT_EQ(result.rows, 2U) << label;
  }
}

TEST_F(Notation, AnyCharacterIsADelimiterAlsoOfTheRejects) {
  for (const std::string mark : {"§", "，", "_", "e", "2", "-", "\x02"}) {
    user_options.delimiter = mark;
    const ImportResult result = load(fmt::format("info{0}amount\na{0}x\n\"b{0}\"{0}5\n", mark));
    EXPECT_EQ(result.created, 1U) << mark;
    std::string mended = read("rejects.csv");
    mended[mended.size() - 2] = '4';
    EXPECT_EQ(load(mended).totals.at("USD"), Decimal(4)) << mark;
  }
}

TEST_F(Notation, AnOrderMayReachTheNestingLimitAndNoMore) {
  const auto row = [](std::string_view member, std::size_t depth) {
    return fmt::format(R"({{"ref":"{0}","amount":1,"{0}":{{"a":{1}{2}}}}})", member,
                       std::string(depth, '['), std::string(depth, ']'));
  };
  EXPECT_EQ(load(row("detail", kMaxNesting - 2)).created, 1U);
  EXPECT_EQ(load(row("extra", kMaxNesting - 3)).created, 1U);
  EXPECT_THAT(load(row("other", kMaxNesting - 2)).first_reasons,
              ElementsAre(HasSubstr("32 levels")));
}

}  // namespace
}  // namespace orderbase::importer
