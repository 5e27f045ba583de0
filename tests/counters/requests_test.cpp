#include "counters/requests.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/expectations.h"

namespace orderbase::counters {
namespace {

std::string second_increment(std::string_view json) {
  return fault_of(parse_increments(fmt::format(R"({{"increments":[{{"name":"a"}},{}]}})", json)));
}

std::string first_member(std::string_view fields) {
  return fault_of(
      parse_member_changes("b", fmt::format(R"({{"members":[{{"member":"a",{}}}]}})", fields)));
}

std::string list_of(std::string_view key, std::string_view element, std::size_t count) {
  std::string body = fmt::format(R"({{"{}":[{})", key, element);
  while (--count > 0) body.append(",").append(element);
  return body + "]}";
}

TEST(CounterRequests, ReadsIncrementsWithTheirDefaults) {
  const AddIncrements write = must(parse_increments(
      R"({"ref":7,"increments":[{"name":"a"},{"name":1,"member":17850,"by":-9007199254740991,
          "at":"1970-01-01T00:00:01Z"}]})"));
  EXPECT_EQ(write.ref, "7");
  ASSERT_EQ(write.increments.size(), 2);
  EXPECT_EQ(write.increments[0].by, 1);
  EXPECT_EQ(write.increments[0].at, std::nullopt);
  EXPECT_EQ(write.increments[1].member, "17850");
  EXPECT_EQ(write.increments[1].by, -kMaxValue);
  EXPECT_EQ(write.increments[1].at, 1000);
}

TEST(CounterRequests, NamesTheIncrementAtFault) {
  for (const char* by : {"1.5", "1e3", "\"1\"", "true", "9007199254740992", "-9007199254740992",
                         "99999999999999999999"}) {
    EXPECT_EQ(second_increment(fmt::format(R"({{"name":"a","by":{}}})", by)),
              "invalid_parameter increments[1].by");
  }
  EXPECT_EQ(second_increment("{}"), "invalid_parameter increments[1].name");
  EXPECT_EQ(second_increment(R"({"name":"a\n"})"), "invalid_parameter increments[1].name");
  EXPECT_EQ(second_increment(R"({"name":"a","member":""})"),
            "invalid_parameter increments[1].member");
  EXPECT_EQ(second_increment(R"({"name":"a","at":1})"), "invalid_parameter increments[1].at");
  EXPECT_EQ(second_increment(R"({"name":"a","count":1})"), "invalid_parameter increments[1].count");
  EXPECT_EQ(second_increment("7"), "invalid_parameter increments[1]");
  EXPECT_EQ(fault_of(parse_increments(R"({"name":"a"})")), "invalid_parameter name");
  EXPECT_EQ(fault_of(parse_increments("{}")), "invalid_parameter increments");
}

TEST(CounterRequests, NamesTheFieldAtFault) {
  EXPECT_EQ(first_member(R"("set":{"n":1.5})"), "invalid_parameter members[0].set.n");
  EXPECT_EQ(first_member(R"("set":{"n":[1]})"), "invalid_parameter members[0].set.n");
  EXPECT_EQ(first_member(R"("add":{"n":"1"})"), "invalid_parameter members[0].add.n");
  EXPECT_EQ(first_member(R"("set":{"":1})"), "invalid_parameter members[0].set");
  EXPECT_EQ(first_member(R"("add":3)"), "invalid_parameter members[0].add");
  EXPECT_EQ(first_member(fmt::format(R"("set":{{"t":"{:1024}"}})", "")), "ok");
  EXPECT_EQ(first_member(fmt::format(R"("set":{{"t":"{:1025}"}})", "")),
            "invalid_parameter members[0].set.t");
}

TEST(CounterRequests, HaveLimits) {
  EXPECT_EQ(fault_of(parse_increments(list_of("increments", R"({"name":"a"})", 10'000))), "ok");
  EXPECT_EQ(fault_of(parse_increments(list_of("increments", R"({"name":"a"})", 10'001))),
            "too_large increments");
  const auto members = [](std::string_view fields, std::size_t count) {
    return fault_of(parse_member_changes(
        "b", list_of("members", fmt::format(R"({{"member":"a","set":{{{}}}}})", fields), count)));
  };
  EXPECT_EQ(members(R"("a":1,"b":1,"c":1)", 10'000), "ok");
  EXPECT_EQ(members("", 10'001), "too_large members");
  EXPECT_EQ(members(R"("a":1,"b":1,"c":1,"d":1)", 7'501), "too_large members");
  EXPECT_EQ(members(fmt::format(R"("t":"{:1000}")", ""), 9'000), "too_large members");
  EXPECT_EQ(fault_of(parse_snapshot(R"({"name":"s","limit":10001})")), "invalid_parameter limit");
}

TEST(CounterRetention, ReadsSomeStepsAndKeepsTheRest) {
  const Retention retention = must(Retention::parse("1s=30m, 1d=90d", "r"));
  EXPECT_EQ(retention.of(Step::k1s), 30 * kMinute);
  EXPECT_EQ(retention.of(Step::k1d), 90 * kDay);
  EXPECT_EQ(retention.of(Step::k1m), 7 * kDay);
  for (const char* text : {"1s", "1s=", "1s=30", "2s=1h", "1h=59m", "1d=36501d", "1s=-1h", "1s=1y"})
    EXPECT_EQ(fault_of(Retention::parse(text, "r")), "invalid_parameter r") << text;
}

}  // namespace
}  // namespace orderbase::counters
