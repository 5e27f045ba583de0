// Single faults on simulated servers. All times are simulated.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/expectations.h"
#include "replication/simulation/cluster.h"

namespace orderbase::replication::simulation {
namespace {

using testing::HasSubstr;
using testing::Optional;

constexpr Duration kForGood = 1h;

// Three servers under load, one of which has led for a while.
class Scenario : public testing::Test {
 protected:
  void SetUp() override {
    cluster.set_load(100, 100);
    cluster.run_for(3s);
    leader = cluster.lease_holder().value();
    follower = (leader + 1) % kServers;
    third = (leader + 2) % kServers;
  }

  void TearDown() override {
    world.checker.check_no_write_is_lost();
    EXPECT_THAT(world.checker.violations(), testing::IsEmpty());
  }

  ReplicaStatus status(int server) { return cluster.process(server).replica().status(); }
  LogState log() { return must(world.log.inspect()); }

  bool is_replaced_within(Duration limit) {
    return cluster.run_until([this] { return cluster.lease_holder().value_or(leader) != leader; },
                             limit);
  }

  bool copies_become_equal() {
    cluster.set_load(0, 0);
    return cluster.run_until([this] { return cluster.are_all_complete(); }, 5s);
  }

  // Returns the log as it was before the last second of writes.
  MemoryLog::Contents write_for_a_second() {
    MemoryLog::Contents before = world.log.contents();
    cluster.run_for(1s);
    return before;
  }

  Cluster cluster{1};
  World& world = cluster.world();
  int leader = 0;
  int follower = 0;
  int third = 0;
};

TEST(Failover, WritesResumeWithinThreeSecondsOfALeadersDeath) {
  Cluster cluster(1);
  cluster.set_load(100, 30);
  std::vector<Duration> times;
  for (int i = 0; i < 100; ++i) {
    cluster.run_for(cluster.world().between(3s, 4s));
    const Duration death = cluster.world().now();
    cluster.crash(cluster.lease_holder().value(), 3s);
    ASSERT_TRUE(cluster.await_write(3s));
    times.push_back(cluster.world().now() - death);
  }
  std::ranges::sort(times);
  RecordProperty("median ms", static_cast<int>(times[49] / 1ms));
  RecordProperty("p99 ms", static_cast<int>(times[98] / 1ms));
  EXPECT_THAT(cluster.world().checker.violations(), testing::IsEmpty());
}

TEST_F(Scenario, ALeaderStaysWhileNothingFails) {
  const std::uint64_t epoch = log().last.epoch;
  cluster.run_for(30s);
  EXPECT_EQ(log().last.epoch, epoch);
  EXPECT_TRUE(copies_become_equal());
}

TEST_F(Scenario, ACleanHandoverWaitsForNoLease) {
  cluster.stop(leader, kForGood);
  EXPECT_TRUE(is_replaced_within(500ms));
}

TEST_F(Scenario, AServerThatHasJustStartedDoesNotWaitForADeadLeadersClaim) {
  cluster.crash(third, kForGood);
  cluster.crash(leader, 3s);
  cluster.run_for(3300ms);
  ASSERT_EQ(cluster.lease_holder(), follower);
  cluster.stop(follower, kForGood);
  EXPECT_TRUE(cluster.run_until([this] { return cluster.lease_holder() == leader; }, 500ms));
}

TEST_F(Scenario, OnlyTheLastServerToStopIsToldSo) {
  cluster.stop(follower, kForGood);
  cluster.stop(leader, kForGood);
  ASSERT_TRUE(is_replaced_within(500ms));
  EXPECT_EQ(world.counts["last to stop"], 0U);
  cluster.stop(third, kForGood);
  cluster.run_for(100ms);
  EXPECT_EQ(world.counts["last to stop"], 1U);
  EXPECT_THAT(log().members, testing::IsEmpty());
}

TEST_F(Scenario, ALostReplyCostsNeitherTheWriteNorTheLead) {
  world.traps.push_back({Call::kAppend, When::kInFlight, Mishap::kLostReply});
  cluster.run_for(5s);
  EXPECT_EQ(world.counts["reply lost"], 1U);
  EXPECT_EQ(world.counts["commit failed"], 0U);
  EXPECT_EQ(cluster.lease_holder(), leader);
}

TEST_F(Scenario, ALeaderWithAFullDiskHandsOver) {
  cluster.machine(leader).unhealthy_until = world.fault_for(kForGood);
  EXPECT_TRUE(is_replaced_within(1s));
}

TEST_F(Scenario, ALeaderWhoseCopyHasGoneBackHoldsNoLease) {
  Machine& machine = cluster.machine(leader);
  machine.synced = 0;
  reopen_copy(world, machine, 0ms);
  ASSERT_EQ(world.counts["unsynced entries lost"], 1U);
  EXPECT_EQ(cluster.lease_holder(), std::nullopt);
  EXPECT_FALSE(cluster.process(leader).replica().read_barrier());
  cluster.run_for(100ms);
  EXPECT_TRUE(cluster.await_write(1s));
}

TEST_F(Scenario, ALeaderWhoseCommitHangsIsReplaced) {
  cluster.set_load(0, 0);
  cluster.run_for(1s);
  world.traps.push_back({Call::kAppend, When::kAfter, Mishap::kStall, kForGood});
  cluster.set_load(100, 100);
  EXPECT_TRUE(is_replaced_within(20s));
}

TEST_F(Scenario, ASuccessorThatHangsOnItsOwnFenceIsReplaced) {
  world.traps.push_back({Call::kApplyFence, When::kBefore, Mishap::kStall, kForGood});
  cluster.crash(leader, kForGood);
  EXPECT_TRUE(is_replaced_within(20s));
  EXPECT_EQ(world.counts["thread stalled"], 1U);
}

TEST_F(Scenario, ALateRequestToForgetAMemberDoesNotHideItsLease) {
  world.traps.push_back({Call::kForget, When::kInFlight, Mishap::kLateRequest, 20s});
  cluster.process(follower).pause(6s);
  ASSERT_TRUE(cluster.run_until([this] { return world.traps.empty(); }, 6s));
  const Duration arrival = world.faults_end;
  cluster.run_for(5s);
  cluster.crash(leader, 5s);
  cluster.crash(third, 5s);
  cluster.run_for(arrival - world.now() - 10ms);
  leader = follower;
  ASSERT_EQ(cluster.lease_holder(), leader);
  cluster.machine(leader).cut_from_log_until = world.fault_for(kForGood);
  cluster.run_for(5s);
  EXPECT_EQ(world.counts["late request done"], 1U);
  EXPECT_TRUE(cluster.await_write(1s));
}

TEST_F(Scenario, TrimmingSparesTheEntriesThatARunningMemberNeeds) {
  cluster.crash(third, kForGood);
  const std::uint64_t stopped_at = log().last.position;
  cluster.run_for(1s);
  world.traps.push_back({Call::kRead, When::kBefore, Mishap::kStall, 5s});
  cluster.run_for(1s);
  cluster.back_up(leader);
  cluster.run_for(1s);
  EXPECT_GT(log().first, stopped_at + 1);
  EXPECT_EQ(log().first, cluster.machine(follower).disk.size());
}

TEST_F(Scenario, ALeaderThatSleptThroughATrimIsRefusedAndCopiesAPeer) {
  world.traps.push_back({Call::kAppend, When::kBefore, Mishap::kPause, 10s});
  cluster.run_for(5s);
  cluster.back_up(follower);
  cluster.run_for(7s);
  EXPECT_EQ(world.counts["deleted past a leader"], 1U);
  EXPECT_EQ(world.counts["joined from a peer"], 1U);
  EXPECT_TRUE(copies_become_equal());
}

TEST_F(Scenario, TheBackupAndTheLogOutliveEveryDisk) {
  cluster.back_up(leader);
  cluster.run_for(2s);
  for (int server = 0; server < kServers; ++server) cluster.wipe(server, 1s);
  EXPECT_TRUE(cluster.await_write(5s));
  EXPECT_GE(world.counts["restored from the backup"], 1U);
  EXPECT_TRUE(copies_become_equal());
}

TEST_F(Scenario, MembersPutBackWhatTheLogLost) {
  cluster.roll_back_log(write_for_a_second(), true);
  cluster.run_for(1s);
  EXPECT_GE(world.counts["log mended"], 1U);
  EXPECT_TRUE(cluster.await_write(3s));
  EXPECT_TRUE(copies_become_equal());
}

TEST_F(Scenario, AFollowerThatSawTheLogGoBackGivesTheOthersTimeToMend) {
  cluster.crash(third, kForGood);
  cluster.stop(leader, kForGood);
  cluster.stop(follower, kForGood);
  cluster.run_for(100ms);
  const MemoryLog::Contents without_leader = world.log.contents();
  cluster.machine(leader).down_until = {};
  ASSERT_TRUE(cluster.await_write(3s));
  // The follower sees the log grow, but applies nothing.
  cluster.machine(follower).unhealthy_until = world.fault_for(1s);
  cluster.machine(follower).down_until = {};
  cluster.run_for(1s);
  cluster.process(leader).pause(4s);
  cluster.run_for(10ms);
  cluster.roll_back_log(without_leader, true);
  cluster.run_for(5s);
  EXPECT_GE(world.counts["log mended"], 1U);
  EXPECT_TRUE(cluster.await_write(3s));
}

TEST_F(Scenario, AfterAnOutageOfTheLogNobodyWaitsForAMemberThatHadGoneBeforeIt) {
  cluster.crash(third, kForGood);
  cluster.run_for(3s);
  world.log_down_until = world.fault_for(10s);
  cluster.run_for(10s);
  ASSERT_GE(world.counts["commit failed"], 1U);
  ASSERT_TRUE(cluster.run_until([this] { return !status(follower).problem; }, 4s));
  EXPECT_TRUE(cluster.await_write(4s));
}

TEST_F(Scenario, NobodyLeadsWhileACopyIsAheadOfTheLog) {
  const MemoryLog::Contents earlier = write_for_a_second();
  cluster.crash(follower, kForGood);
  cluster.crash(third, kForGood);
  cluster.stop(leader, 200ms);
  cluster.run_for(100ms);
  cluster.roll_back_log(earlier, false);
  cluster.run_for(1s);
  cluster.wipe(follower, 0s);
  EXPECT_FALSE(cluster.await_write(30s));
  EXPECT_EQ(status(leader).standing, Standing::kAhead);
  EXPECT_THAT(status(leader).problem, Optional(HasSubstr("has lost the commits at positions")));
  // Nor once it has stopped, and the others say why.
  cluster.stop(leader, kForGood);
  EXPECT_FALSE(cluster.await_write(30s));
  EXPECT_EQ(status(follower).standing, Standing::kAgrees);
  EXPECT_THAT(status(follower).problem, Optional(HasSubstr("has lost commits")));
}

TEST_F(Scenario, AMemberMendsTheLogBeforeItLeaves) {
  cluster.crash(follower, kForGood);
  cluster.crash(third, kForGood);
  const MemoryLog::Contents earlier = write_for_a_second();
  cluster.set_load(0, 0);
  cluster.run_for(100ms);
  cluster.roll_back_log(earlier, true);
  cluster.stop(leader, kForGood);
  cluster.run_for(1s);
  EXPECT_EQ(log().last, cluster.machine(leader).disk.last());
}

TEST_F(Scenario, ACopyThatTheLogWentOnWithoutServesNothing) {
  cluster.crash(follower, kForGood);
  cluster.crash(third, kForGood);
  const MemoryLog::Contents earlier = write_for_a_second();
  cluster.process(leader).pause(10s);
  cluster.run_for(100ms);
  cluster.roll_back_log(earlier, false);
  cluster.machine(follower).down_until = {};
  const std::uint64_t reads = cluster.machine(leader).reads_served;
  cluster.run_for(15s);
  EXPECT_EQ(cluster.lease_holder(), follower);
  EXPECT_EQ(status(leader).standing, Standing::kDiverged);
  EXPECT_THAT(status(leader).problem, Optional(HasSubstr("differs from the log")));
  // Only a read that had passed its check before the pause may finish.
  EXPECT_LE(cluster.machine(leader).reads_served, reads + 1);
}

TEST_F(Scenario, ServersStayOutOfAnotherStoresLogUntilTheirOwnIsBack) {
  cluster.set_load(0, 0);
  cluster.run_for(1s);
  const MemoryLog::Contents own = world.log.contents();
  world.log.roll_back({.identity = LogIdentity{.id = kLogId + 1}});
  cluster.run_for(1s);
  // Their positions would keep that store's servers from electing a leader.
  for (int i = 0; i < 100; ++i, cluster.run_for(7ms))
    ASSERT_THAT(log().members, testing::IsEmpty());
  EXPECT_THAT(status(leader).problem, Optional(HasSubstr("another store")));
  EXPECT_EQ(cluster.lease_holder(), std::nullopt);
  world.log.roll_back(own);
  cluster.set_load(100, 100);
  EXPECT_TRUE(cluster.await_write(5s));
}

}  // namespace
}  // namespace orderbase::replication::simulation
