// Random faults on simulated servers. To repeat one seed:
//   ORDERBASE_TEST_SEEDS=1 ORDERBASE_TEST_FIRST_SEED=17 build/release/tests/simulation_test

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "replication/simulation/random_run.h"

namespace orderbase::replication::simulation {
namespace {

constexpr std::uint64_t kUsualSeeds = 400;

constexpr auto kEvents = std::to_array<std::string_view>({"write acknowledged",
                                                          "write forwarded",
                                                          "read behind a barrier",
                                                          "commit failed",
                                                          "crash",
                                                          "unsynced entries lost",
                                                          "disk wiped",
                                                          "joined from a peer",
                                                          "joined from the log",
                                                          "restored from the backup",
                                                          "paused",
                                                          "thread stalled",
                                                          "request lost",
                                                          "reply lost",
                                                          "late request done",
                                                          "cut from the log",
                                                          "cut from a peer",
                                                          "log down",
                                                          "log trimmed",
                                                          "trimmed past a copy",
                                                          "deleted past a leader",
                                                          "deleted past a candidate",
                                                          "wall clock jumped",
                                                          "clocks drifted",
                                                          "monotonic clock jumped",
                                                          "clean stop",
                                                          "last to stop",
                                                          "unhealthy disk",
                                                          "copy reopened",
                                                          "log lost entries in a calm",
                                                          "log lost entries amid faults",
                                                          "log mended",
                                                          "copy ahead",
                                                          "copy diverged",
                                                          "election refused"});

Losses losses_of(std::uint64_t seed) {
  return std::array{Losses::kNever, Losses::kNever, Losses::kInCalm, Losses::kAmidFaults}[seed % 4];
}

TEST(Simulation, KeepsEveryPromiseUnderRandomFaults) {
  const std::vector<std::uint64_t> all = seeds(kUsualSeeds);
  Counts counts;
  for (const std::uint64_t seed : all) {
    const Outcome outcome = run_with_faults(seed, losses_of(seed));
    EXPECT_THAT(outcome.violations, testing::IsEmpty()) << "seed " << seed;
    for (const auto& [event, count] : outcome.counts) counts[event] += count;
  }
  if (all.size() < kUsualSeeds) return;
  for (const std::string_view event : kEvents) {
    EXPECT_GT(counts[event], 0U) << event;
    RecordProperty(std::string(event), std::to_string(counts[event]));
  }
}

TEST(Simulation, ASeedRepeatsItsRun) {
  std::uint64_t last_digest = 0;
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    const Outcome first = run_with_faults(seed, losses_of(seed));
    const Outcome second = run_with_faults(seed, losses_of(seed));
    EXPECT_EQ(first.digest, second.digest) << "seed " << seed;
    EXPECT_EQ(first.counts, second.counts) << "seed " << seed;
    EXPECT_NE(first.digest, last_digest) << "seed " << seed;
    last_digest = first.digest;
  }
}

// The same seeds pass without the bug.
bool is_caught(Bug bug, std::string_view violation) {
  for (std::uint64_t seed = 1; seed <= kUsualSeeds; ++seed) {
    if (losses_of(seed) != Losses::kNever) continue;
    if (run_with_faults(seed, Losses::kNever, bug).violations.contains(violation)) return true;
  }
  return false;
}

TEST(PlantedBug, NoFencingIsCaught) {
  EXPECT_TRUE(is_caught(Bug::kNoFencing, kLostWrite));
  EXPECT_TRUE(is_caught(Bug::kNoFencing, kTwoHistories));
}

TEST(PlantedBug, NoFencingAtADeletedPositionIsCaught) {
  EXPECT_TRUE(is_caught(Bug::kNoFencingOnceDeleted, kLostWrite));
}

TEST(PlantedBug, AcknowledgingBeforeTheAppendIsCaught) {
  EXPECT_TRUE(is_caught(Bug::kAcknowledgeBeforeAppend, kLostWrite));
}

TEST(PlantedBug, ResendingAWriteOfUnknownOutcomeIsCaught) {
  EXPECT_TRUE(is_caught(Bug::kResendUnknownWrite, kDoubledWrite));
}

TEST(PlantedBug, AReadWithoutTheBarrierIsCaught) {
  EXPECT_TRUE(is_caught(Bug::kReadWithoutBarrier, kStaleRead));
}

TEST(PlantedBug, ALeadersReadWithoutTheLeaseIsCaught) {
  EXPECT_TRUE(is_caught(Bug::kReadWithoutLease, kStaleRead));
}

TEST(PlantedBug, ASuccessorThatDoesNotWaitForTheLeaseIsCaught) {
  EXPECT_TRUE(is_caught(Bug::kSuccessorDoesNotWait, kTwoLeases));
}

}  // namespace
}  // namespace orderbase::replication::simulation
