#include "json/objects.h"

#include <gtest/gtest.h>

namespace orderbase::json {
namespace {

// The examples of RFC 7386, appendix A, in which both sides are objects.
TEST(MergePatch, GivesTheResultsOfTheRfc) {
  EXPECT_EQ(merge_patch(R"({"a":"b"})", R"({"a":"c"})"), R"({"a":"c"})");
  EXPECT_EQ(merge_patch(R"({"a":"b"})", R"({"b":"c"})"), R"({"a":"b","b":"c"})");
  EXPECT_EQ(merge_patch(R"({"a":"b"})", R"({"a":null})"), "");
  EXPECT_EQ(merge_patch(R"({"a":"b","b":"c"})", R"({"a":null})"), R"({"b":"c"})");
  EXPECT_EQ(merge_patch(R"({"a":["b"]})", R"({"a":"c"})"), R"({"a":"c"})");
  EXPECT_EQ(merge_patch(R"({"a":"c"})", R"({"a":["b"]})"), R"({"a":["b"]})");
  EXPECT_EQ(merge_patch(R"({"a":{"b":"c"}})", R"({"a":{"b":"d","c":null}})"), R"({"a":{"b":"d"}})");
  EXPECT_EQ(merge_patch(R"({"a":[{"b":"c"}]})", R"({"a":[1]})"), R"({"a":[1]})");
  EXPECT_EQ(merge_patch(R"({"e":null})", R"({"a":1})"), R"({"e":null,"a":1})");
  EXPECT_EQ(merge_patch("{}", R"({"a":{"bb":{"ccc":null}}})"), R"({"a":{"bb":{}}})");
}

TEST(MergePatch, AnObjectReplacesAnyOtherValue) {
  EXPECT_EQ(merge_patch(R"({"x":[1,2]})", R"({"x":{"a":"b","c":null}})"), R"({"x":{"a":"b"}})");
}

TEST(MergePatch, LeavesNullsInsideArrays) {
  EXPECT_EQ(merge_patch("", R"({"a":[null,{"b":null}]})"), R"({"a":[null,{"b":null}]})");
}

TEST(MergePatch, KeepsOrderDigitsAndEscapes) {
  EXPECT_EQ(merge_patch(R"({"z":1.10,"m":2,"a\"":9007199254740993})", R"({"c":1e2,"m":3.0,"b":0})"),
            R"({"z":1.10,"m":3.0,"a\"":9007199254740993,"c":1e2,"b":0})");
}

TEST(MergePatch, EmptyTextIsAnEmptyObject) {
  EXPECT_EQ(merge_patch("", ""), "");
  EXPECT_EQ(merge_patch("", "{}"), "");
  EXPECT_EQ(merge_patch(R"({"a":1})", ""), R"({"a":1})");
}

TEST(MergePatch, HandlesVeryManyMembers) {
  std::string target = R"({"kept":1)";
  std::string patch = R"({"added":2)";
  for (int i = 0; i < 50'000; ++i) {
    target += ",\"" + std::to_string(i) + "\":0";
    patch += ",\"" + std::to_string(i) + "\":null";
  }
  EXPECT_EQ(merge_patch(target + "}", patch + "}"), R"({"kept":1,"added":2})");
}

TEST(Canonical, SortsMembersAtEveryDepthButNotElements) {
  EXPECT_EQ(canonical(R"({"b":[2,1,{"y":1,"x":2}],"a":{"d":1,"c":2}})"),
            R"({"a":{"c":2,"d":1},"b":[2,1,{"x":2,"y":1}]})");
  EXPECT_EQ(canonical("{}"), canonical(""));
  EXPECT_NE(canonical(R"({"a":1})"), canonical(R"({"a":"1"})"));
}

}  // namespace
}  // namespace orderbase::json
