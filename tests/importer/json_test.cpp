#include <fmt/format.h>

#include "importer/import_fixture.h"

namespace orderbase::importer {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using JsonFiles = ImportTest;

TEST_F(JsonFiles, LinesArraysAndEnvelopesGiveTheSameOrders) {
  for (const char* shape :
       {"{}\n{}\n", "\xEF\xBB\xBF{}\r\n\r\n{}", "{}\r{}", "{}{}", "[{},{}]", "[\n{},\n{}\n]\n",
        "[{}]\n[{}]", "{{\"total\":2,\"data\":[{},\n{}],\"next\":{{\"a\":\"]\"}}}}",
        "{{\n\"orders\": [\n{},\n{}\n]\n}}"}) {
    const std::string text =
        fmt::format(fmt::runtime(shape), R"({"id":1,"total":1.200,"note":"}\"]"})",
                    R"({"total":"$3.50","id":"2","customer":{"id":"bob"}})");
    EXPECT_EQ(load(text).rejected, 0U) << text;
    EXPECT_THAT(stored(), ElementsAre("1 guest 1.200 0", "2 bob 3.50 0")) << text;
  }
}

TEST_F(JsonFiles, ALineOfTextAboveThemIsRejectedAlone) {
  const ImportResult result = load("// March\n{\"amount\":1}\n");
  EXPECT_EQ(result.rejected, 1U);
  EXPECT_EQ(result.created, 1U);
}

TEST_F(JsonFiles, AnArrayOfItemsIsOneRowAndOtherMembersKeepTheirTypes) {
  const ImportResult result = load(
      R"({"ref":"a","paid":true,"tags":["x"],"n":1e2,"line_items":[)"
      R"({"title":"Mug","quantity":2,"price":"4.50","size":{"ml":300}},{"sku":"T","quantity":1,"price":11}]})");
  EXPECT_EQ(result.rows, 1U);
  EXPECT_THAT(stored(), ElementsAre("a guest 20.00 2"));
  EXPECT_EQ(orders().at(0).detail, R"({"paid":true,"tags":["x"],"n":1e2})");
  EXPECT_THAT(item_details(orders().at(0)), ElementsAre(R"({"size":{"ml":300}})", ""));
}

TEST_F(JsonFiles, PathsChooseMembersAndTheItemArray) {
  const std::string text =
      R"({"no":{"a":{"b":7}},"items":[{"x":1}],"goods":[{"c":{"n":2},"p":3}]})";
  EXPECT_THAT(refusal(text), HasSubstr("both goods and items"));
  user_options.columns = {{Field::kRef, "no.a.b"},
                          {Field::kItemQuantity, "goods[].c.n"},
                          {Field::kItemPrice, "goods[].p"}};
  load(text);
  EXPECT_THAT(stored(), ElementsAre("7 guest 6 1"));
  user_options.columns[Field::kAmount] = "goods[].p";
  EXPECT_THAT(refusal(text), HasSubstr("only they, come from goods[]"));
}

TEST_F(JsonFiles, AMemberThatOnlyTheLastRowHasStillCounts) {
  std::string text;
  for (int ref = 0; ref < 300; ++ref) text += fmt::format("{{\"ref\":{},\"amount\":1}}\n", ref);
  pace = {};
  user_options.defaults[Field::kStatus] = "paid";
  load(text + R"({"ref":"last","amount":1,"status":"cancelled"})");
  EXPECT_EQ(orders().back().status(), "cancelled");
}

TEST_F(JsonFiles, ARepeatedOrderIsNotGivenItsItemsTwice) {
  const std::string order = "{\"ref\":1,\"items\":[{\"quantity\":1,\"price\":5}]}\n";
  EXPECT_EQ(load(order + order).skipped, 1U);
  EXPECT_THAT(stored(), ElementsAre("1 guest 5 1"));
}

TEST_F(JsonFiles, ABrokenLineIsRejectedWithTheOrderThatItIsAnItemOf) {
  const ImportResult result = load(
      "{\"ref\":1,\"qty\":1,\"price\":\n{\"ref\":2,\"qty\":1,\"price\":5}\n[1]\n"
      "{\"ref\":3,\"qty\":1,\"price\":6}\n{\"ref\":1,\"qty\":1,\"price\":7}\n");
  EXPECT_EQ(result.rows, 5U);
  EXPECT_THAT(stored(), ElementsAre("3 guest 6 1"));
}

TEST_F(JsonFiles, AnArrayThatIsCutOffOrFollowedByMoreStopsTheImport) {
  const std::string start = "[\n{\"ref\":1,\"amount\":1},\n";
  EXPECT_THAT(refusal(start), HasSubstr("line 3: the file is cut off"));
  EXPECT_THAT(refusal(start + "{\"ref\":\"2"), HasSubstr("line 3: a bracket or a quote"));
  EXPECT_THAT(refusal(start + "]\n{}"), HasSubstr("line 4: there is more text"));
  EXPECT_THAT(load(start + "5,\n{\"ref\":2,\"amount\":2}]").first_reasons,
              ElementsAre(StartsWith("line 3: ")));
}

}  // namespace
}  // namespace orderbase::importer
