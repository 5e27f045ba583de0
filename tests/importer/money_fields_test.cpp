// Legs, tags, holds and expiry times in a file.

#include <fmt/format.h>

#include "importer/import_fixture.h"
#include "importer/values/lists.h"

namespace orderbase::importer {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using MoneyFields = ImportTest;

constexpr std::string_view kFeeCell = R"("[{""name"":""fee"",""to"":""bank"",""amount"":1.50}]")";

TEST(TagCells, AreReadAsPeopleAndProgramsWriteThem) {
  for (const char* cell :
       {R"(["a b","7"])", R"(["a b", 7, "7"])", "a b,7", " a b ; 7; ", "a b|7|a b", "a b\r\n7",
        "a b，7", "['a b', '7']", R"({"a b",7})", "[a b, 7]"})
    EXPECT_THAT(must(tags_in(cell)), ElementsAre("a b", "7")) << cell;
  EXPECT_THAT(must(tags_in(R"(["a,b"])")), ElementsAre("a,b"));
  EXPECT_THAT(must(tags_in("[new] mother's day")), ElementsAre("[new] mother's day"));
  EXPECT_THAT(must(tags_in("[]")), IsEmpty());
  for (const char* cell : {"['a,b']", R"(["a", "b")", R"({"a":1})", R"([{"a":1}])", "1.23457E+17",
                           "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q"})
    EXPECT_EQ(fault_of(tags_in(cell)), "invalid_parameter tags") << cell;
}

TEST_F(MoneyFields, ColumnsThatOnlyHaveTheirNamesStayInTheDetail) {
  load("ref,date,amount,Tags,hold,expires_at,legs\n1,2025-01-01,5,\"a, b\",true,2025-02-01,4\n");
  load(R"({"ref":2,"date":"2025-01-02","amount":5,"tags":["a"],"legs":[{"from":"A","to":"B"}]})");
  EXPECT_EQ(orders().at(0).detail,
            R"({"Tags":"a, b","hold":"true","expires_at":"2025-02-01","legs":"4"})");
  EXPECT_EQ(orders().at(1).detail, R"({"tags":["a"],"legs":[{"from":"A","to":"B"}]})");
  for (const Order& order : orders())
    EXPECT_TRUE(order.tags.empty() && order.legs.empty() && !order.hold && !order.expires_at);
}

TEST_F(MoneyFields, AFileWithTheApisLegsHasAllFour) {
  std::string text = "ref,date,amount,status,Legs,Tags,Hold,Expires At\n";
  for (int i = 0; i < 150; ++i) text += fmt::format("{},2025-01-01,5,paid,,,,\n", i);
  text += fmt::format("x,2025-01-02,5,pending,{},a;b,Yes,31/01/2999\n", kFeeCell);
  EXPECT_EQ(load(text).created, 151U);
  const Order order = orders().back();
  EXPECT_EQ(order.legs.at(0).amount.to_string(), "1.50");
  EXPECT_THAT(order.tags, ElementsAre("a", "b"));
  EXPECT_EQ(order.holds().at(0).amount.to_string(), "5");
  EXPECT_EQ(format_time(order.expires_at.value()), "2999-01-31T00:00:00.000Z");
  EXPECT_EQ(order.detail, "");
  EXPECT_EQ(load(text).exists, 151U);

  user_options.columns[Field::kLegs] = "";
  EXPECT_FALSE(must(plan(text)).files.at(0).spec.mapping.has(Field::kTags));
}

TEST_F(MoneyFields, RejectedRowsAreReadAsTheirSourceWas) {
  const ImportResult result = load(
      R"({"ref":1,"amount":5,"status":"paid","legs":[{"name":"fee","to":"bank","amount":"1"}]})"
      "\n"
      R"({"ref":2,"amount":5,"status":"pending","hold":"maybe","tags":"a"})");
  EXPECT_THAT(result.first_reasons, ElementsAre(R"(line 2: hold "maybe" is not true or false)"));
  std::string rejects = read("rejects.csv");
  load(rejects.replace(rejects.rfind("maybe"), 5, "yes"));
  EXPECT_TRUE(orders().at(1).hold);
  EXPECT_THAT(orders().at(1).tags, ElementsAre("a"));
}

TEST_F(MoneyFields, ComeFromOptions) {
  must(user_options.add({"--map", "tags={Payment},{Parcel}"}));
  must(user_options.add({"--set", R"(legs=[{"name":"fee","to":"bank","amount":"0.30"}])"}));
  must(user_options.add({"--default", "hold=yes"}));
  must(user_options.add({"--set", "expires_at=2999-01-01"}));
  load(
      "ref,date,amount,status,Payment,Parcel,hold\n1,2025-01-01,5,pending,pi_1,P7,\n"
      "2,2025-01-02,5,pending,,P8,no\n");
  EXPECT_THAT(orders().at(0).tags, ElementsAre("pi_1", "P7"));
  EXPECT_THAT(orders().at(1).tags, ElementsAre("P8"));
  EXPECT_TRUE(orders().at(0).hold);
  EXPECT_FALSE(orders().at(1).hold);
  EXPECT_EQ(orders().at(1).legs.at(0).from, "shop");
  EXPECT_TRUE(orders().at(1).expires_at);

  user_options.constants[Field::kLegs] = R"([{"name":"fee"}])";
  EXPECT_THAT(refusal("amount\n5\n"), HasSubstr("legs[0].to"));
}

TEST_F(MoneyFields, AnEmptyCellOfANewerExportClearsItsField) {
  const std::string header = "ref,date,amount,status,legs,tags,hold\n";
  load(fmt::format("{}1,2025-01-01,5,pending,{},a,true\n", header, kFeeCell));
  user_options.update = true;
  user_options.columns = {{Field::kLegs, "legs"}, {Field::kTags, "tags"}, {Field::kHold, "hold"}};
  EXPECT_EQ(load(header + "1,2025-01-01,5,pending,,,\n").updated, 1U);
  const Order order = orders().at(0);
  EXPECT_TRUE(order.legs.empty() && order.tags.empty() && order.holds().empty());
}

}  // namespace
}  // namespace orderbase::importer
