#include "importer/survey/repeats.h"

#include <gmock/gmock.h>

namespace orderbase::importer {
namespace {

// Buckets of three overflow many times.
std::optional<RepeatFinder::Hashes> find_repeats(std::size_t most) {
  RepeatFinder finder(3);
  for (std::uint64_t hash = 0; hash < 5'000; ++hash) EXPECT_TRUE(finder.add(hash).has_value());
  for (const std::uint64_t hash : {7U, 4'999U, 7U}) EXPECT_TRUE(finder.add(hash).has_value());
  return std::move(finder).finish(most).value();
}

TEST(RepeatFinder, FindsRepeatsAcrossOverflowsUpToTheNumberGiven) {
  EXPECT_THAT(find_repeats(2), testing::Optional(testing::UnorderedElementsAre(7, 4'999)));
  EXPECT_EQ(find_repeats(1), std::nullopt);
}

}  // namespace
}  // namespace orderbase::importer
