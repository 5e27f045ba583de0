// How rows become orders.

#include <fmt/format.h>

#include "importer/import_fixture.h"

namespace orderbase::importer {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::UnorderedElementsAre;

using Folding = ImportTest;

TEST_F(Folding, FoldsItemRowsAndCreatesNothingTheSecondTime) {
  const std::string text =
      " INVOICE_NO ;Stock Code;qty;Unit-Price;Customer ID\n"
      "1;a;2;1.25;ann\n;;;;\n1;b;1;0.50;ann\n\n2;a;-1;1.25;\n3;c;3;\" 2 \";bob\n";
  const ImportResult first = load(text);
  EXPECT_EQ(first.rows, 4U);
  EXPECT_EQ(first.created, 3U);
  EXPECT_EQ(first.totals.at("USD").to_string(), "7.75");
  EXPECT_THAT(stored(), ElementsAre("1 ann 3.00 2", "2 guest -1.25 1", "3 bob 6 1"));
  EXPECT_EQ(orders().at(0).status(), "completed");

  const ImportResult second = load(text);
  EXPECT_EQ(second.created, 0U);
  EXPECT_EQ(second.exists, 3U);
  EXPECT_EQ(second.totals, first.totals);
}

TEST_F(Folding, KnowsChineseColumnNames) {
  user_options.timezone = TimeZone::named("Asia/Shanghai").value();
  load("订单号,买家,卖家,金额,币种,下单时间\n甲1,张三,茶庄,88.00,CNY,2025-03-01 08:00:00\n");
  EXPECT_THAT(stored("茶庄"), ElementsAre("甲1 张三 88.00 0"));
  EXPECT_EQ(format_time(orders("茶庄").at(0).created_at), "2025-03-01T00:00:00.000Z");
}

TEST_F(Folding, ContinuationRowsMayLeaveTheOrdersCellsBlank) {
  load(
      "Name,Email,Total,Refunded Amount,Financial Status,City,Lineitem name,Size\n"
      "#1,a@example.com,30.00,5.00,PAID,Oslo,Hat,M\n#1,,,,,,Scarf,L\n,,,,,,Sock,\n");
  EXPECT_THAT(stored(), ElementsAre("#1 a@example.com 30.00 3"));
  const Order order = orders().at(0);
  EXPECT_EQ(order.status(), "paid");
  EXPECT_EQ(order.settled().to_string(), "25.00");
  EXPECT_EQ(order.detail, R"({"City":"Oslo"})");
  EXPECT_THAT(item_details(order), ElementsAre(R"({"Size":"M"})", R"({"Size":"L"})", ""));
}

TEST_F(Folding, TheFirstTimeWinsAndAnotherStaysWithItsItem) {
  load("ref,date,sku,amount\n1,2025-01-01 10:00,a,5\n1,2025-01-01 10:01,b,5\n");
  EXPECT_EQ(format_time(orders().at(0).created_at), "2025-01-01T10:00:00.000Z");
  EXPECT_THAT(item_details(orders().at(0)), ElementsAre("", R"({"date":"2025-01-01 10:01"})"));
}

TEST_F(Folding, RowsThatDisagreeOnAnythingElseAreRejected) {
  const ImportResult result = load("ref,status,sku,amount\n1,paid,a,5\n1,cancelled,b,5\n");
  EXPECT_EQ(result.rejected, 2U);
  EXPECT_THAT(result.first_reasons, ElementsAre(StartsWith("line 3: status is \"cancelled\"")));
  EXPECT_THAT(stored(), IsEmpty());
}

TEST_F(Folding, ABasketFromTwoSellersIsTwoOrders) {
  load("ref,buyer,seller,qty,price\n1,ann,x,1,2\n1,ann,y,1,30\n1,ann,x,1,4\n");
  EXPECT_THAT(stored("x"), ElementsAre("1 ann 6 2"));
  EXPECT_THAT(stored("y"), ElementsAre("1 ann 30 1"));
  EXPECT_THAT(refusal("ref,seller,qty,price,total\n1,x,1,2,5\n1,y,1,3,5\n"),
              HasSubstr("the total of several sellers"));
}

TEST_F(Folding, TwoBuyersAreTwoOrdersUnlessTheRowsAreItems) {
  EXPECT_EQ(load("ref,buyer,sku,amount\n1,ann,a,5\n1,Ann,b,5\n").rejected, 2U);
  load("ref,buyer,amount\n1,ann,5\n1,bob,6\n");
  EXPECT_THAT(stored(), ElementsAre("1 ann 5 0", "1 bob 6 0"));
}

TEST_F(Folding, ScatteredRowsAreFolded) {
  const std::string text = "ref,qty,price\n1,1,1\n2,1,20\n1,1,2\n3,1,x\n1,1,4\n3,1,5\n";
  EXPECT_EQ(load(text).rejected, 2U);
  EXPECT_THAT(stored(), UnorderedElementsAre("1 guest 7 3", "2 guest 20 1"));
  survey.max_listed_scattered = 1;
  EXPECT_TRUE(must(plan(text)).files.at(0).survey.scattered.is_all);
  EXPECT_EQ(load(text).exists, 2U);
}

TEST_F(Folding, EqualRowsWithoutANumberStayTwoOrders) {
  EXPECT_EQ(load("buyer,amount\nann,5\nann,5\n").created, 2U);
  EXPECT_EQ(load("buyer,amount\r\n\r\nann,5\r\nann,5").exists, 2U);
  EXPECT_EQ(load("buyer,amount\nann,5\nann,6\n").created, 2U);
}

TEST_F(Folding, WhatCannotBeToldStopsItAndNamesTheOption) {
  EXPECT_THAT(refusal("ref,Amount,Total\n1,2,3\n"),
              AllOf(HasSubstr("--map amount=Total"), HasSubstr("--map amount=Amount")));
  EXPECT_THAT(refusal("ref,price\n1,2\n"), HasSubstr("no column gives the amount"));
  EXPECT_THAT(refusal("ref,sku,amount\n1,a,2\n1,b,3\n"), HasSubstr("--map item.total="));
  EXPECT_THAT(refusal("ref,qty,price,amount\n1,1,2,2\n1,1,2,2\n"), HasSubstr("--map item.total="));
  EXPECT_THAT(refusal("\n"), HasSubstr("in.csv: the file is empty"));
  user_options.defaults.clear();
  EXPECT_THAT(refusal("ref,amount\n1,2\n"), HasSubstr("--set symbol="));
  user_options.columns[Field::kBuyer] = "payer";
  EXPECT_THAT(refusal("ref,amount\n1,2\n"), HasSubstr(R"(names the column "payer")"));
}

TEST_F(Folding, OptionsOverrideTheUsualNames) {
  user_options.columns = {{Field::kItemTotal, "amount"}, {Field::kBuyer, "5"}, {Field::kType, ""}};
  user_options.constants[Field::kSeller] = "outlet";
  load("ref,Amount,seller,type,who,who\n1,2,x,gift,ann,a\n1,3,x,gift,ann,a\n");
  EXPECT_THAT(stored("outlet"), ElementsAre("1 ann 5 2"));
  EXPECT_EQ(orders("outlet").at(0).detail, R"j({"seller":"x","type":"gift","who (6)":"a"})j");
}

TEST_F(Folding, ARowWithAStrayDelimiterRejectsTheOrderThatItMayBelongTo) {
  const ImportResult result = load("item,ref,qty,price\nHat,A,1,2\nScarf, red,A,1,3\nHat,B,1,2\n");
  EXPECT_EQ(result.rejected, 2U);
  EXPECT_THAT(stored(), ElementsAre("B guest 2 1"));
}

TEST_F(Folding, HeadersAndLabelledTotalsAreNoRowsAndNamelessOnesAreRejected) {
  const ImportResult result = load("ref,amount\n1,2\nref,amount\n2,3\nTotal,5\n,6\n");
  EXPECT_EQ(result.rows, 3U);
  EXPECT_THAT(result.first_reasons, ElementsAre(StartsWith("line 6: this row names no order")));
  EXPECT_THAT(stored(), ElementsAre("1 guest 2 0", "2 guest 3 0"));
}

TEST_F(Folding, AFooterIsPassedOverWhateverItIsCalled) {
  const std::string items = "ref,buyer,item,line total\n1,ann,a,7\n2,bob,b,2\n,,Total Care,3\n";
  for (const char* footer : {",,Total,12", ",,Everything,12.0", "Total (2),,,99", "Yhteensa,,,12",
                             "Exported by: Ann", "--- end ---,,,"}) {
    const ImportResult result = load(items + footer);
    EXPECT_EQ(result.rows, 3U) << footer;
    EXPECT_EQ(result.rejected, 0U) << footer;
    EXPECT_THAT(stored(), ElementsAre("1 ann 7 1", "2 bob 5 2")) << footer;
  }
}

TEST_F(Folding, RowsThatAddUpByChanceAreNoFooters) {
  EXPECT_EQ(load("ref,amount\n1,2\n2,3\n3,5\n").created, 3U);
  EXPECT_EQ(load("ref,buyer,amount\n4,ann,2\n5,bob,3\n6,cy,5\n").created, 3U);
  EXPECT_EQ(load("ref,item,line total\n7,a,2\n,b,2\n,c,4\n").totals.at("USD").to_string(), "8");
}

TEST_F(Folding, AMisshapenRowUnderMergedCellsRejectsItsWholeOrder) {
  EXPECT_EQ(load("ref,buyer,item,qty,price\n1,ann,a,1,2\n,b,1,3\n,,c,1,4\n2,bob,a,1,5\n").rejected,
            3U);
  EXPECT_EQ(load("item,ref,qty,price\na,3,1,2\nb, red,,1,3\nc,,1,4\n").rejected, 3U);
  EXPECT_THAT(stored(), ElementsAre("2 bob 5 1"));
}

TEST_F(Folding, ScatteredRowsRaiseAQuestionAboutTheAmountAsAdjacentOnesDo) {
  const std::string basket = "ref,seller,qty,price,total\n1,x,1,2,5\n2,x,1,9,9\n1,y,1,3,5\n";
  EXPECT_THAT(refusal(basket), HasSubstr("the total of several sellers"));
  EXPECT_THAT(refusal("ref,qty,price,amount\n1,1,2,2\n2,1,9,9\n1,1,2,2\n"),
              HasSubstr("--map item.total="));
  user_options.columns[Field::kAmount] = "";
  EXPECT_EQ(load(basket).totals.at("USD").to_string(), "14");
}

TEST_F(Folding, ARefundThatMayBeTheItemsOrTheBasketsStopsTheImport) {
  EXPECT_THAT(refusal("ref,seller,qty,price,refunded\n1,x,1,2,2\n1,y,1,3,2\n"),
              AllOf(HasSubstr("several sellers"), HasSubstr("--map refunded=")));
  const std::string lines = "ref,qty,price,refunded\n1,1,6,2\n1,1,6,2\n1,1,6,\n";
  EXPECT_THAT(refusal(lines), HasSubstr("--map item.refunded="));
  user_options.columns[Field::kItemRefunded] = "refunded";
  load(lines);
  EXPECT_EQ(orders().at(0).settled().to_string(), "14");
}

TEST_F(Folding, ARefundRepeatedBesideTheOrdersAmountCountsOnce) {
  load("ref,qty,price,total,refunded\n1,1,6,12,2\n1,1,6,12,2\n");
  EXPECT_EQ(orders().at(0).settled().to_string(), "10");
}

TEST_F(Folding, WithoutItemsACopyOfARowIsSkippedAndAnotherRowRejected) {
  const ImportResult result = load(
      "ref,date,amount\n1,2025-01-01,7\n1,2025-02-01,7\n2,2025-01-01,3\n3,2025-01-01,4\n2,2025-01-"
      "01,3\n");
  EXPECT_EQ(result.rows, 5U);
  EXPECT_EQ(result.rejected, 2U);
  EXPECT_EQ(result.skipped, 1U);
  EXPECT_THAT(stored(), UnorderedElementsAre("2 guest 3 0", "3 guest 4 0"));
}

TEST_F(Folding, RowsAgreeByValueNotBySpelling) {
  load("ref,sku,amount,status\n1,a,7,Paid\n1,b,7.0,paid\n");
  EXPECT_THAT(stored(), ElementsAre("1 guest 7 2"));
}

TEST_F(Folding, AStatusThatEveryRowWouldGetMustBeTheStores) {
  lifecycle = Lifecycle::define({{.name = "open"}}, "open").value();
  EXPECT_THAT(refusal("ref,amount\n1,2\n"), HasSubstr(R"(one of open, not "completed")"));
  EXPECT_EQ(refusal("ref,amount,status\n1,2,open\n"), "accepted");
  user_options.constants[Field::kStatus] = "Open";
  EXPECT_EQ(refusal("ref,amount\n1,2\n"), "accepted");
}

TEST_F(Folding, AnOrderPastTheLimitsIsRejectedAlone) {
  std::string text = "ref,item,qty,price\n";
  for (int item = 0; item < 10'001; ++item) text += "many,a,1,1\n";
  text += fmt::format("large,{},1,1\nfine,a,1,1\n", std::string(1'100'000, 'x'));
  EXPECT_EQ(load(text).rejected, 10'002U);
  EXPECT_THAT(stored(), ElementsAre("fine guest 1 1"));
}

TEST_F(Folding, RowsOfOneNumberThatAreDaysApartAreRejected) {
  EXPECT_EQ(load("ref,date,qty,price\n1,2025-01-01,1,5\n1,2025-01-03,1,5\n").rejected, 2U);
}

TEST_F(Folding, SwapsAndSkipsByAColumnThatContinuationRowsInherit) {
  user_options.swap_when = {{"way", "in"}};
  user_options.skip_when = {{"Way", "void"}, {"item", "Tip"}};
  const ImportResult result = load(
      "ref,buyer,way,item,line total\n1,ann,in,a,1\n,,,b,2\n2,bob,void,a,4\n,,,b,8\n"
      "3,cy,out,a,16\n,,,Tip,32\n4,di,out,Tip,64\n,,,a,128\n5,ed,void,a,256\n");
  EXPECT_EQ(result.skipped, 4U);
  EXPECT_THAT(result.first_reasons, ElementsAre(StartsWith("line 9: --skip-when leaves out")));
  EXPECT_THAT(stored(), ElementsAre("1 shop 3 2", "3 cy 16 1"));
  EXPECT_EQ(orders().at(0).seller, "ann");
}

TEST_F(Folding, TemplatesJoinColumns) {
  user_options.columns = {{Field::kRef, "{till}-{No}"}, {Field::kCreatedAt, "{day} {3}"}};
  load("till,no,clock,day,amount\nA,1,09:30,2025-01-02,5\nB,1,09:31,2025-01-02,6\n");
  EXPECT_THAT(stored(), ElementsAre("A-1 guest 5 0", "B-1 guest 6 0"));
  EXPECT_THAT(times(), ElementsAre("2025-01-02T09:30", "2025-01-02T09:31"));
  EXPECT_THAT(refusal("till,no,clock\n"), HasSubstr(R"(names the column "day")"));
}

TEST_F(Folding, AColumnMayHoldTheItemsOrTheDetailAsJson) {
  load(
      "ref,items,detail,note\n"
      R"(1,"[{""sku"":""a"",""quantity"":2,""price"":""1.50""}]","{""gift"":true}",hi)");
  EXPECT_THAT(stored(), ElementsAre("1 guest 3.00 1"));
  EXPECT_EQ(orders().at(0).detail, R"({"gift":true,"note":"hi"})");
}

TEST_F(Folding, AnAmountInAnotherCurrencyThanTheOrdersIsRejected) {
  EXPECT_EQ(load("ref,amount\n1,$5\n2,€6\n3,7 GBP\n4,USD 8\n").rejected, 2U);
  EXPECT_EQ(load("ref,amount (EUR),currency\n5,1,EUR\n6,1,CHF\n").rejected, 1U);
  user_options.defaults.clear();
  EXPECT_EQ(load("ref,Total [€]\n7,1\n").totals.at("EUR"), Decimal(1));
}

TEST_F(Folding, StatusesAreTranslatedOrRejectedAndAllUnknownStopsIt) {
  EXPECT_THAT(refusal("ref,amount,status\n1,2,wc-done\n"), HasSubstr("--status THEIRS=OURS"));
  user_options.statuses = {{"WC-Done", "shipped"}};
  EXPECT_EQ(load("ref,amount,status\n1,2,wc-done\n2,2,Canceled\n3,2,processing\n").rejected, 1U);
  EXPECT_EQ(orders().at(0).status(), "shipped");
  EXPECT_EQ(orders().at(1).status(), "cancelled");
  user_options.statuses = {{"a", "lost"}};
  EXPECT_EQ(fault_of(plan("ref,amount\n1,2\n")), "invalid_parameter --status");
}

}  // namespace
}  // namespace orderbase::importer
