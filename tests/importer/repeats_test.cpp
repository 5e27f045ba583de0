#include "importer/repeats.h"

#include <gmock/gmock.h>

namespace orderbase::importer {
namespace {

// Buckets of three overflow many times. The repeats weigh 10 in all.
std::optional<RepeatFinder::Hashes> find_repeats(std::uint64_t max_weight) {
  RepeatFinder finder(3);
  for (std::uint64_t hash = 0; hash < 5'000; ++hash) EXPECT_TRUE(finder.add(hash, 2).has_value());
  for (const std::uint64_t hash : {7U, 4'999U, 7U}) EXPECT_TRUE(finder.add(hash, 2).has_value());
  return std::move(finder).finish(max_weight).value();
}

TEST(RepeatFinder, FindsRepeatsAcrossOverflowsUpToTheWeightGiven) {
  EXPECT_THAT(find_repeats(10), testing::Optional(testing::UnorderedElementsAre(7, 4'999)));
  EXPECT_EQ(find_repeats(9), std::nullopt);
}

}  // namespace
}  // namespace orderbase::importer
