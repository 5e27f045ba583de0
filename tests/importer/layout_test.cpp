// CSV files as people save them.

#include "importer/import_fixture.h"

namespace orderbase::importer {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using SavedFiles = ImportTest;

TEST_F(SavedFiles, EveryWayOfSavingATableGivesTheSameOrders) {
  for (const char* text : {
           "Order No,Customer,Total\n1,Ann Lee,1200.50\n2,bob,3\n",
           "\xEF\xBB\xBF\"Order No\",\"Customer\",\"Total\"\r\n\"1\",\"Ann "
           "Lee\",\"$1,200.50\"\r\n2,bob,$3",
           "sep=;\rORDER NO;CUSTOMER;TOTAL\r1;Ann Lee;1.200,50\r\r2;bob;3\r",
           "Sales, by order\t\t\nCurrency\tUSD\t\n\t\t\norder_no\tcustomer\ttotal\n1\tAnn Lee\t1 "
           "200.50\n2\tbob\t3\n",
           " Order No | Customer | Total |\n 1 | Ann Lee | 1200.50 |\n 2 | bob | 3 |\n",
           "Order No,Customer,Total\n=\"1\",Ann "
           "Lee,1200.50,\n=\"2\",bob,3,\nTotal,,1203.50,\n\nMade on 2025-01-01\n",
           "Order No,Customer,Total,,\n1,Ann Lee,1200.50\n\xEF\xBB\xBFOrder "
           "No,Customer,Total,,\n2,bob,3\n\x1a",
       }) {
    const ImportResult result = load(text);
    EXPECT_EQ(result.rows, 2U) << text;
    EXPECT_EQ(result.rejected, 0U) << text;
    EXPECT_THAT(stored(), ElementsAre("1 Ann Lee 1200.50 0", "2 bob 3 0")) << text;
  }
}

TEST_F(SavedFiles, ADelimiterThatCannotBeToldIsAskedFor) {
  EXPECT_THAT(refusal("a,b;c\n"), HasSubstr("--delimiter"));
  user_options.delimiter = " ";
  load("ref   buyer      amount\n1     \"Ann Lee\"  5\n");
  EXPECT_THAT(stored(), ElementsAre("1 Ann Lee 5 0"));
}

TEST_F(SavedFiles, WithoutAHeaderColumnsGoByNumber) {
  const std::string text = "1;ann;2,50;red, large\n2;bob;3;\n";
  user_options.columns = {{Field::kRef, "1"}, {Field::kBuyer, "2"}, {Field::kAmount, "3"}};
  EXPECT_THAT(refusal(text), HasSubstr("--no-header"));
  user_options.has_header = false;
  load(text);
  EXPECT_THAT(stored(), ElementsAre("1 ann 2.50 0", "2 bob 3 0"));
  EXPECT_EQ(orders().at(0).detail, R"({"column 4":"red, large"})");
}

TEST_F(SavedFiles, AStrayDelimiterIsNotTakenForATrailingOne) {
  EXPECT_EQ(load("ref,amount,qty,note\n1,5,1,\n2,1,200,1,\n3,5,1,\n").rejected, 1U);
}

TEST_F(SavedFiles, ARowThatIsCutOffOrHasAnotherDelimiterIsNoNote) {
  const ImportResult result = load("buyer,ref,amount\nann,1,5\nBob Lee;2;6\nCy Young,3");
  EXPECT_EQ(result.rows, 3U);
  EXPECT_EQ(result.rejected, 2U);
}

TEST_F(SavedFiles, OneNumberSettlesTheDecimalMarkOfAllOrElseItIsAskedFor) {
  EXPECT_THAT(refusal("ref;amount\n1;1,200\n2;30\n"),
              AllOf(HasSubstr("\"1,200\""), HasSubstr("--decimal")));
  EXPECT_THAT(refusal("ref;amount\n1;1.200\n"), HasSubstr("--decimal"));
  EXPECT_THAT(refusal("ref;amount\n1;1,200\n2;3,5\n3;3.5\n"), HasSubstr("--decimal"));
  EXPECT_EQ(load("ref;amount\n1;1,200\n2;3.5\n").totals.at("USD"), decimal("1203.5"));
  EXPECT_EQ(load("ref;amount\n3;1,200\n4;3,5\n").totals.at("USD"), decimal("4.7"));
  EXPECT_EQ(load("ref,amount\n5,1.200\n").totals.at("USD"), decimal("1.2"));
  EXPECT_EQ(load("ref;amount\n6;1.5\n7;2.5\n8;3,5\n").rejected, 1U);
  user_options.decimal_mark = DecimalMark::kComma;
  EXPECT_EQ(load("ref;amount\n9;1.200\n").totals.at("USD"), decimal("1200"));
}

TEST_F(SavedFiles, OneDateSettlesTheOrderOfAllOrElseItIsAskedFor) {
  EXPECT_THAT(refusal("ref,date,amount\n1,03/04/2024,5\n"), HasSubstr("--date-order dmy or mdy"));
  EXPECT_THAT(refusal("ref,date,amount\n1,03/04/2024,5\n2,13/04/2024,5\n3,04/13/2024,5\n"),
              HasSubstr("not all in one order"));
  load("ref,date,amount\n1,03/04/2024,5\n2,13/04/2024,5\n");
  user_options.date_order = DateOrder::kMdy;
  load("ref,date,amount\n3,03/04/2024,5\n");
  EXPECT_THAT(times(), ElementsAre("2024-03-04T00:00", "2024-04-03T00:00", "2024-04-13T00:00"));
}

TEST_F(SavedFiles, ADateAndATimeAreJoinedAndAHeadingMayNameTheZone) {
  user_options.timezone = must(TimeZone::named("Asia/Tokyo"));
  load("ref,Date,Time,TimeZone,Gross\n1,1/15/2025,09:30:00,PST,5\n");
  load("ref,Date(UTC+2),amount\n2,2025-02-01 10:00,5\n");
  EXPECT_THAT(times(), ElementsAre("2025-01-15T17:30", "2025-02-01T08:00"));
}

TEST_F(SavedFiles, AnotherEncodingMustBeNamed) {
  const std::string gbk =
      "\xB6\xA9\xB5\xA5\xBA\xC5,\xC2\xF2\xBC\xD2,amount\n1,\xD5\xC5\xC8\xFD,5\n";
  EXPECT_THAT(refusal(gbk), AllOf(HasSubstr("line 1: "), HasSubstr("--encoding")));
  user_options.encoding = must(encoding_named("gbk"));
  load(gbk);
  EXPECT_THAT(stored(), ElementsAre("1 张三 5 0"));
  EXPECT_THAT(refusal(gbk + "2,\xD5"), AllOf(HasSubstr("line 3: "), HasSubstr("--encoding")));
  EXPECT_EQ(fault_of(encoding_named("klingon")), "invalid_parameter --encoding");
  EXPECT_EQ(must(encoding_named("utf8")), kUtf8);
}

TEST_F(SavedFiles, AFolderGivesItsDataFilesOnceEach) {
  const std::string first = write("d/a.csv", "ref,amount\n1,1\n");
  write("d/sub/b.jsonl", R"({"ref":2,"amount":2})");
  for (const char* other : {"d/.hidden.csv", "d/_SUCCESS", "d/notes.pdf", "d/README.txt"})
    write(other, "x");
  write("d/empty.csv", "\n");
  const Plan planned = must(plan_files({folder / "d", first}));
  EXPECT_EQ(planned.left_out.size(), 5U);
  EXPECT_EQ(load(planned).rows, 2U);
  EXPECT_THAT(stored(), ElementsAre("1 guest 1 0", "2 guest 2 0"));
}

}  // namespace
}  // namespace orderbase::importer
