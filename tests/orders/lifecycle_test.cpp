#include "orders/lifecycle.h"

#include <gtest/gtest.h>

#include "base/expectations.h"

namespace orderbase {
namespace {

// The default statuses for which `holds` is true.
std::string statuses_where(const auto& holds) {
  std::string names;
  for (const char* status :
       {"pending", "paid", "shipped", "delivered", "completed", "cancelled", "refunded"}) {
    if (holds(status)) names += (names.empty() ? "" : " ") + std::string(status);
  }
  return names;
}

std::string after(std::string_view from) {
  return statuses_where([&](const char* to) { return Lifecycle().allows(from, to); });
}

TEST(Lifecycle, TheDefaultMovesOnlyForwards) {
  EXPECT_EQ(Lifecycle().initial(), "pending");
  EXPECT_EQ(after("pending"), "paid shipped delivered completed cancelled");
  EXPECT_EQ(after("paid"), "shipped delivered completed cancelled refunded");
  EXPECT_EQ(after("shipped"), "delivered completed cancelled refunded");
  EXPECT_EQ(after("delivered"), "completed refunded");
  EXPECT_EQ(after("completed"), "refunded");
  EXPECT_EQ(after("cancelled"), "");
  EXPECT_EQ(after("refunded"), "");
}

TEST(Lifecycle, AnExpiredOrderTakesAStatusThatMovesNoMoney) {
  const auto with_expired = [](std::optional<std::string> status) {
    return Lifecycle::define({{"open", false, {"done"}}, {"done", true, {}}, {"lapsed", false, {}}},
                             "open", std::move(status));
  };
  EXPECT_TRUE(Lifecycle().can_expire());
  EXPECT_FALSE(must(with_expired(std::nullopt)).can_expire());
  EXPECT_TRUE(must(with_expired("lapsed")).can_expire());
  EXPECT_EQ(fault_of(with_expired("done")), "invalid_parameter lifecycle.expired");
  EXPECT_EQ(fault_of(with_expired("gone")), "invalid_parameter lifecycle.expired");
}

TEST(Lifecycle, TheDefaultSettlesFromPaidToCompleted) {
  EXPECT_EQ(statuses_where([](const char* status) { return Lifecycle().settles(status); }),
            "paid shipped delivered completed");
  EXPECT_EQ(statuses_where([](const char* status) { return Lifecycle().is_final(status); }),
            "cancelled refunded");
}

TEST(Lifecycle, AnUndefinedStatusHasNoProperties) {
  const Lifecycle lifecycle;
  EXPECT_FALSE(lifecycle.settles("lost"));
  EXPECT_FALSE(lifecycle.is_final("lost"));
  EXPECT_FALSE(lifecycle.allows("lost", "paid"));
  EXPECT_FALSE(lifecycle.leads("pending", "lost"));
  EXPECT_EQ(fault_of(lifecycle.check("lost", "status")), "invalid_parameter status");
  EXPECT_TRUE(mentions(lifecycle.check("lost", "status"), "delivered"));
}

TEST(Lifecycle, LeadsThroughSeveralMovesAndAroundLoops) {
  const Lifecycle lifecycle = must(Lifecycle::define({{"draft", false, {"open"}},
                                                      {"open", false, {"held"}},
                                                      {"held", false, {"open", "done"}},
                                                      {"done", true, {}}},
                                                     "draft"));
  EXPECT_FALSE(lifecycle.allows("draft", "done"));
  EXPECT_TRUE(lifecycle.leads("draft", "done"));
  EXPECT_TRUE(lifecycle.leads("held", "open"));
  EXPECT_FALSE(lifecycle.leads("open", "draft"));
}

TEST(Lifecycle, RefusesADefinitionThatContradictsItself) {
  EXPECT_EQ(code_of(Lifecycle::define({}, "open")), "invalid_parameter");
  EXPECT_TRUE(mentions(Lifecycle::define({{"open"}}, "draft"), "draft"));
  EXPECT_TRUE(mentions(Lifecycle::define({{"open", false, {"filled"}}}, "open"), "filled"));
  EXPECT_TRUE(mentions(Lifecycle::define({{"open"}, {"held"}, {"held", true}}, "open"), "held"));
}

TEST(Lifecycle, RefusesAStatusThatIsNotAName) {
  EXPECT_EQ(code_of(Lifecycle::define({{"open"}, {""}}, "open")), "invalid_parameter");
  EXPECT_EQ(code_of(Lifecycle::define({{"open"}, {"a\nb"}}, "open")), "invalid_parameter");
}

}  // namespace
}  // namespace orderbase
