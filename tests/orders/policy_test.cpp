#include "orders/policy.h"

#include <gtest/gtest.h>

#include "base/expectations.h"
#include "orders/limits.h"
#include "orders/policy_json.h"

namespace orderbase {
namespace {

constexpr Timestamp kPolicyNow = 1'000'000;

Result<Policy> put_rule(const Policy& policy, const std::string& name, const std::string& body) {
  return policy.with(TRY(parse_rule(name, body)), kPolicyNow);
}

// The rules are named a, b, c and so on.
Policy policy_of(const Lines& bodies) {
  Policy policy;
  std::string name = "a";
  for (const std::string& body : bodies) {
    policy = must(put_rule(policy, name, body));
    ++name[0];
  }
  return policy;
}

std::string floor_of(const Policy& policy, std::string_view party, std::string_view symbol) {
  const AccountLimits limits = policy.limits_of(party, symbol);
  if (!limits.min_balance) return "none";
  return limits.min_balance->to_string() + " by " + std::string(limits.min_balance_rule);
}

TEST(Policy, TheMostSpecificRuleGivesEachSetting) {
  const Policy policy = policy_of({R"({"prefix":"","min_balance":"0","decimals":2})",
                                   R"({"prefix":"","symbol":"BTC","decimals":8})",
                                   R"({"prefix":"w:","symbol":"EUR","min_balance":"-10"})",
                                   R"({"prefix":"w:vip","min_balance":"-500"})",
                                   R"({"party":"w:vip1","min_balance":null})"});
  EXPECT_EQ(floor_of(policy, "ann", "EUR"), "0 by a");
  EXPECT_EQ(floor_of(policy, "w:ann", "EUR"), "-10 by c");
  EXPECT_EQ(floor_of(policy, "w:ann", "BTC"), "0 by a");
  EXPECT_EQ(floor_of(policy, "w:vip12", "EUR"), "-500 by d");
  EXPECT_EQ(floor_of(policy, "w:vip1", "EUR"), "none");
  EXPECT_EQ(policy.limits_of("w:vip1", "EUR").decimals, 2U);
  EXPECT_EQ(policy.limits_of("w:vip1", "BTC").decimals, 8U);
}

TEST(Policy, OfTwoRulesAsSpecificTheStricterWins) {
  const std::string exempt = R"({"party":"p","min_balance":null,"decimals":4})";
  const std::string low = R"({"party":"p","min_balance":"-5","decimals":1})";
  const std::string high = R"({"party":"p","min_balance":"5"})";
  EXPECT_EQ(floor_of(policy_of({exempt, low, high}), "p", "EUR"), "5 by c");
  EXPECT_EQ(floor_of(policy_of({high, low, exempt}), "p", "EUR"), "5 by a");
  EXPECT_EQ(policy_of({exempt, low}).limits_of("p", "EUR").decimals, 1U);
  EXPECT_EQ(policy_of({low, exempt}).limits_of("p", "EUR").decimals, 1U);
}

TEST(Policy, RefusesABadRule) {
  const auto fault = [](const std::string& body) { return fault_of(put_rule({}, "r", body)); };
  EXPECT_EQ(fault(R"({"min_balance":0})"), "invalid_parameter party");
  EXPECT_EQ(fault(R"({"party":"p","prefix":"","min_balance":0})"), "invalid_parameter prefix");
  EXPECT_EQ(fault(R"({"party":"","min_balance":0})"), "invalid_parameter party");
  EXPECT_EQ(fault(R"({"party":"p"})"), "invalid_parameter min_balance");
  EXPECT_EQ(fault(R"({"party":"p","decimals":19})"), "invalid_parameter decimals");
  EXPECT_EQ(fault(R"({"party":"p","decimals":-1})"), "invalid_parameter decimals");
  EXPECT_EQ(fault(R"({"party":"p","decimals":2,"name":"other"})"), "invalid_parameter name");
  EXPECT_EQ(fault(R"({"party":"p","decimals":2,"name":"r"})"), "ok");
}

TEST(Policy, AtTheLimitARuleCanStillBeReplaced) {
  std::vector<Rule> rules(kMaxRules, {.prefix = "", .decimals = 2});
  for (std::size_t i = 0; i < rules.size(); ++i) rules[i].name = std::to_string(i);
  const Policy full(rules, std::nullopt);
  EXPECT_EQ(code_of(put_rule(full, "new", R"({"party":"p","decimals":0})")), "too_large");
  EXPECT_EQ(must(put_rule(full, "7", R"({"party":"p","decimals":0})")).find_rule("7")->party, "p");
}

TEST(Policy, BooksMoveBackOnlyWhenReopened) {
  const Policy closed({}, 5'000);
  const auto fault = [&](CloseBooks books) { return fault_of(closed.with(books, kPolicyNow)); };
  EXPECT_EQ(fault({5'000}), "ok");
  EXPECT_EQ(fault({kPolicyNow}), "ok");
  EXPECT_EQ(fault({kPolicyNow + 1, true}), "invalid_parameter closed_before");
  EXPECT_EQ(fault({4'999}), "invalid_parameter closed_before");
  EXPECT_EQ(fault({}), "invalid_parameter closed_before");
  EXPECT_EQ(must(closed.with(CloseBooks{.reopen = true}, kPolicyNow)).closed_before(),
            std::nullopt);
}

TEST(PolicyJson, ADateClosesBooksInTheZone) {
  const TimeZone zone = must(TimeZone::named("Asia/Tokyo"));
  EXPECT_EQ(format_time(*must(parse_books(R"({"closed_before":"2026-03-01"})", zone)).before),
            "2026-02-28T15:00:00.000Z");
  EXPECT_EQ(fault_of(parse_books(R"({"reopen":true})", zone)), "invalid_parameter closed_before");
}

TEST(PolicyJson, TheStoredFormIsReadBackAndANewerOneRefused) {
  const std::string text =
      R"({"format":1,"closed_before":"2026-03-01T00:00:00.000Z","rules":[)"
      R"({"name":"a","prefix":"","symbol":"EUR","min_balance":"-1.50","decimals":2},)"
      R"({"name":"b","party":"bank","min_balance":null}]})";
  EXPECT_EQ(encode_policy(must(decode_policy(text))), text);
  EXPECT_EQ(code_of(decode_policy(R"({"format":2,"limits":[]})")), "unsupported");
  EXPECT_TRUE(mentions(decode_policy(text.substr(0, 40)), "damaged"));
}

}  // namespace
}  // namespace orderbase
