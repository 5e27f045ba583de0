// Files that could be read in more than one way.

#include "importer/import_fixture.h"

namespace orderbase::importer {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Ambiguity = ImportTest;

TEST_F(Ambiguity, ARepeatedAmountIsTheTotalOnlyIfSomethingConfirmsIt) {
  const std::string fills = "ref,qty,price,total\n1,1,600,600.06\n1,1,600,600.06\n";
  EXPECT_THAT(refusal(fills), HasSubstr("--map item.total="));
  EXPECT_EQ(refusal(fills + "2,1,4,9\n2,1,5,9\n"), "accepted");

  const std::string shirts = "Order,Product,Amount\n1,red,20\n1,blue,20\n";
  EXPECT_THAT(refusal(shirts), HasSubstr("--map item.total="));
  EXPECT_EQ(refusal(shirts + "2,a,7\n2,b,7\n3,a,9\n3,c,9\n"), "accepted");
  EXPECT_EQ(refusal(shirts + "2,a,7\n2,b,\n"), "accepted");
  EXPECT_EQ(refusal("ref,product,order total\n1,red,20\n1,blue,20\n"), "accepted");
}

TEST_F(Ambiguity, APlaceholderIsNoOrderNumber) {
  const ImportResult result =
      load("date,reference,amount\n2024-03-01,-,3\n2024-03-01,-,3\n2024-03-01,N/A,3\n");
  EXPECT_EQ(result.created, 3U);
}

TEST_F(Ambiguity, AnItemPriceIsTheLinesWhereTheOtherColumnsSaySo) {
  load("order-id,quantity-purchased,item-price\n1,3,30\n");
  load("order-id,quantity,item-price\n2,3,30\n");
  EXPECT_THAT(stored(), ElementsAre("1 guest 30 1", "2 guest 90 1"));
}

TEST_F(Ambiguity, ASecondSellersRowsHaveTheBasketsBuyerAndStatus) {
  load("ref,buyer,status,seller,qty,price\n1,ann,pending,x,1,5\n1,,,y,1,7\n");
  EXPECT_THAT(stored("y"), ElementsAre("1 ann 7 1"));
  EXPECT_EQ(orders("y").at(0).status(), "pending");
}

TEST_F(Ambiguity, ARowUnderMergedCellsMayRepeatSomeOfThem) {
  load("ref,date,currency,sku,qty,price\n1,2024-03-01,EUR,a,1,5\n,2024-03-01,EUR,b,1,7\n");
  EXPECT_THAT(stored(), ElementsAre("1 guest 12 2"));
  EXPECT_THAT(refusal("ref,buyer,sku,amount\n1,ann,a,5\n,,b,7\n"), HasSubstr("--map item.total="));
}

TEST_F(Ambiguity, ALabelForAnOrderNumberMarksTotalsWhateverIsBesideIt) {
  for (const char* footer : {"Total,2024-03-31,,11", "Total,,All,11", "Total sales,,,11"}) {
    const std::string rows = "ref,date,buyer,total\n1,2024-03-01,a,5\n2,2024-03-01,b,6\n";
    EXPECT_EQ(load(rows + footer).rows, 2U) << footer;
  }
}

TEST_F(Ambiguity, OneStrayCommaMakesNoColumnAndNoDecimalMark) {
  EXPECT_EQ(load("ref,total,\n1,100,\n2,1,200.00\n3,200,\n").rejected, 1U);
  EXPECT_THAT(refusal("ref,total\n1,\"1,200\"\n2,\"3,400\"\n3,\"12,50\"\n"),
              HasSubstr("--decimal"));
  EXPECT_THAT(refusal("ref,total\n1,Rp 150.000\n"), HasSubstr("--decimal"));
}

TEST_F(Ambiguity, DatesUnderAnUnknownHeadingAreAskedAbout) {
  const std::string text = "ref,Buchungstag,amount\n1,15.01.2025,5\n";
  EXPECT_THAT(refusal(text), HasSubstr(R"(dates in "Buchungstag". Give --map created_at=)"));
  user_options.columns[Field::kCreatedAt] = "";
  EXPECT_EQ(refusal(text), "accepted");
}

TEST_F(Ambiguity, AZoneColumnAppliesToTimesThatNeedOne) {
  load("ref,date,time zone,amount\n1,2024-03-01 09:00,+08:00,5\n2,2024-03-02,Asia/Tokyo,5\n");
  load("ref,date,time zone,amount\n3,1736934060,Asia/Tokyo,5\n");
  EXPECT_THAT(times(), ElementsAre("2024-03-01T01:00", "2024-03-01T15:00", "2025-01-15T09:41"));
}

TEST_F(Ambiguity, ASecondTableOrListStopsTheImport) {
  EXPECT_THAT(refusal("ref,total,fee\n1,5,1\nref,fee,total\n2,1,5\n"),
              HasSubstr("line 3: another table"));
  EXPECT_THAT(refusal(R"({"data":[{"amount":1}],"orders":[{"amount":2}]})"),
              HasSubstr("a second list"));
}

TEST_F(Ambiguity, QuotesInAFileOfTabsNeverJoinTwoRows) {
  EXPECT_THAT(refusal("ref\titem\tamount\n1\t\"Big mug\t5\n2\tpan 12\"\t7\n"),
              HasSubstr("line 2: a quote opens"));
  EXPECT_EQ(load("ref\titem\tamount\n1\t\"Big\nmug\"\t5\n").created, 1U);
}

TEST_F(Ambiguity, TwoSpellingsOfASymbolAreAskedAbout) {
  for (const std::string other : {"USD.", "ＵＳＤ"}) {
    EXPECT_THAT(refusal("currency,amount\nUSD,1\n" + other + ",2\n"), HasSubstr("look like one"));
  }
  user_options.columns[Field::kSymbol] = "currency";
  EXPECT_EQ(load("currency,amount\nBTC,1\nbtc,2\n").totals.size(), 2U);
}

TEST_F(Ambiguity, AConditionMatchesInAnyCase) {
  user_options.skip_when = {{"side", "Sell"}};
  EXPECT_EQ(load("ref,side,amount\n1,SELL,5\n2,BUY,5\n").skipped, 1U);
}

}  // namespace
}  // namespace orderbase::importer
