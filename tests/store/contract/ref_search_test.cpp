#include <algorithm>

#include <fmt/core.h>

#include "store/contract/contract.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(OtherBuyers);

// "key buyer" for each.
Lines other_buyers_of(Driver& driver, const std::vector<RefKey>& keys) {
  Lines lines;
  for (const OtherBuyer& other : must(driver.store().find_other_buyers(keys))) {
    EXPECT_EQ(driver.get(other.id).buyer, other.buyer);
    lines.push_back(fmt::format("{} {}", other.key, other.buyer));
  }
  std::ranges::sort(lines);
  return lines;
}

TEST_P(OtherBuyers, AreFoundOnlyForANewKeyWithTheSameRefAndSeller) {
  put_all({create({.ref = "1"}), create({.ref = "2"}), create({.ref = "2", .buyer = "bo"})});
  const std::vector<RefKey> keys{{"1", "ann", "shop"}, {"1", "bo", "shop"},  {"1", "bo", "stall"},
                                 {"2", "bo", "shop"},  {"2", "ann", "shop"}, {"3", "bo", "shop"},
                                 {"1", "cy", "shop"}};
  EXPECT_EQ(other_buyers_of(*this, keys), (Lines{"1 ann", "6 ann"}));
  reopen();
  EXPECT_EQ(other_buyers_of(*this, keys), (Lines{"1 ann", "6 ann"}));
  EXPECT_EQ(other_buyers_of(*this, {}), Lines{});
}

TEST_P(OtherBuyers, AreFoundAmongManyRefsAndAmongManySellersOfOne) {
  std::vector<Command> commands;
  for (int i = 100; i < 400; ++i) {
    commands.emplace_back(create({.ref = std::to_string(i)}));
    commands.emplace_back(create({.ref = "250", .seller = fmt::format("stall-{}", i)}));
  }
  put_all(commands);
  reopen();
  std::vector<RefKey> keys{{"250", "bo", "stall-399"}, {"250", "bo", "stall-400"}};
  for (int i = 100; i < 450; i += 10) keys.push_back({std::to_string(i), "bo", "shop"});
  const Lines found = other_buyers_of(*this, keys);
  EXPECT_EQ(found.size(), 31U);
  EXPECT_EQ(found.front(), "0 ann");
}

}  // namespace
}  // namespace orderbase
