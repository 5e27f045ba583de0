#include <atomic>
#include <future>

#include <gtest/gtest.h>

#include "store/embedded/fragile_disk.h"
#include "store/harness/driver.h"

namespace orderbase {
namespace {

// A store with one pending order, and a batch that would pay it and add another.
class Syncs : public testing::Test {
 protected:
  using Health = FragileDisk::Health;

  void mend_disk() {
    disk.set_health(Health::kSound);
    EXPECT_TRUE(eventually([this] { return driver.store().check_ready().has_value(); }));
  }

  // Sends a batch without waiting for its reply.
  void queue(Batch queued) {
    const auto reply = std::make_shared<std::promise<BatchResult>>();
    replies.push_back(reply->get_future());
    driver.store().write(std::move(queued),
                         [reply](BatchResult result) { reply->set_value(std::move(result)); });
  }

  // What became of the first command of each queued batch.
  Lines queued_effects() {
    Lines effects;
    for (auto& reply : replies) effects.push_back(describe(must(reply.get()).at(0)));
    return effects;
  }

  // Everything that a reader can see of that batch.
  Lines visible() {
    return {driver.get(id).status(), std::to_string(driver.total({.seller = "shop"})),
            std::to_string(driver.total({.ref = "new"})),
            std::to_string(driver.ledger("ann").size()),
            std::to_string(driver.changes_since(cursor).size())};
  }

  const Lines before = {"pending", "1", "0", "0", "0"};
  const Lines after = {"paid", "2", "1", "2", "2"};

  std::vector<std::future<BatchResult>> replies;
  Prng prng{1};
  FragileDisk disk;
  Driver driver{disk.store_kind()};
  const OrderId id = driver.put(create()).id;
  const std::string cursor = must(driver.store().changes(ChangeFeed::kFromNow, 1)).next_cursor;
  const Batch batch{.commands = {PatchOrder{.id = id, .status = "paid"},
                                 create({.ref = "new", .status = "paid"})}};
};

TEST_F(Syncs, ConcurrentReadersAndRepeatsLearnNothingBeforeTheSync) {
  std::atomic<int> signals = 0;
  const auto watch = driver.store().watch(cursor, [&] { ++signals; });
  disk.hold_log_syncs();
  driver.store().write(batch, [&](const BatchResult&) { ++signals; });
  disk.wait_for_held_sync();
  std::promise<BatchResult> repeat;
  driver.store().write(batch, [&](BatchResult result) {
    ++signals;
    repeat.set_value(std::move(result));
  });
  EXPECT_EQ(visible(), before);
  EXPECT_EQ(signals, 0);

  disk.release_log_syncs();
  EXPECT_EQ(describe(must(repeat.get_future().get())), (Lines{"unchanged", "unchanged"}));
  EXPECT_EQ(visible(), after);
  EXPECT_EQ(signals, 3);
}

TEST_F(Syncs, ConcurrentRepeatsOfABatchFindItsReceiptBeforeItIsCommitted) {
  const auto send = [&](const std::string& ref) { queue(batch_with_ref(ref, {create()})); };
  disk.hold_log_syncs();
  send("in the held commit");
  disk.wait_for_held_sync();
  for (const char* ref : {"in the held commit", "in the next", "in the next"}) send(ref);
  disk.release_log_syncs();
  EXPECT_EQ(queued_effects(), (Lines{"created", "unchanged", "created", "unchanged"}));
}

TEST_F(Syncs, APatchSeesAnEarlierOneThatWasNotCommittedWhenItArrived) {
  const auto send = [&](PatchOrder patch) { queue({.commands = {std::move(patch)}}); };
  disk.hold_log_syncs();
  send({.id = id, .status = "paid"});
  disk.wait_for_held_sync();
  send({.id = id, .status = "cancelled", .if_version = 1});
  send({.id = id, .status = "shipped", .if_version = 2});
  disk.release_log_syncs();
  EXPECT_EQ(queued_effects(), (Lines{"updated", "version_conflict", "updated"}));
  EXPECT_EQ(driver.get(id).version(), 3U);
  EXPECT_EQ(driver.ledger("ann").size(), 1U);
}

TEST_F(Syncs, APolicyThatWasNotSyncedBindsNothingAndOneThatWasSurvivesAPowerCut) {
  const Rule rule{.name = "whole", .prefix = "", .decimals = 0};
  for (const bool is_synced : {false, true}) {
    if (!is_synced) disk.cut_power_in(FragileDisk::Activity::kLog, 0);
    EXPECT_EQ(code_of(driver.store().change_policy(rule)), is_synced ? "ok" : "outcome_unknown");
    disk.cut_power();
    driver.close();
    disk.restore_power(prng);
    EXPECT_EQ(driver.effect_of(create({.amount = "0.5"})),
              is_synced ? "too_many_decimals" : "created");
  }
}

TEST_F(Syncs, ALedgerSnapshotStaysAsItWasAndDoesNotHoldUpARecovery) {
  must(driver.store().write_and_wait(batch));
  const std::unique_ptr<LedgerReader> reader = must(driver.store().ledger_snapshot());
  const Lines accounts = describe(driver.accounts_all({}));
  // These fill several memtables.
  for (int i = 0; i < 300; ++i) driver.put(create({.buyer = std::to_string(i), .status = "paid"}));
  must(driver.store().rebuild(std::nullopt, {}));
  EXPECT_EQ(describe(must(reader->accounts({})).accounts), accounts);
  EXPECT_EQ(must(reader->entries({.party = "shop"})).entries.size(), 2U);
  EXPECT_EQ(driver.accounts_all({}).size(), 302U);

  disk.set_health(Health::kFailsSyncs);
  EXPECT_EQ(driver.effect_of(create()), "outcome_unknown");
  mend_disk();
  EXPECT_EQ(code_of(reader->accounts({})), "unavailable");
}

TEST_F(Syncs, AfterAFailedOneWritesAreRefusedAndReadsGoOnUntilItHasRecovered) {
  disk.set_health(Health::kFailsSyncs);
  EXPECT_EQ(code_of(driver.store().write_and_wait(batch)), "outcome_unknown");
  EXPECT_EQ(visible(), before);
  EXPECT_EQ(driver.effect_of(create({.buyer = "bob"})), "unavailable");
  EXPECT_EQ(code_of(driver.store().write_and_wait(batch)), "unavailable");
  EXPECT_EQ(code_of(driver.store().check_ready()), "unavailable");
  EXPECT_EQ(visible(), before);

  mend_disk();
  EXPECT_TRUE(eventually([&] { return driver.store().stats().recoveries == 1; }));
  EXPECT_TRUE(visible() == before || visible() == after);
  must(driver.store().write_and_wait(batch));
  EXPECT_EQ(visible(), after);
  EXPECT_EQ(driver.differences(), Lines{});
}

TEST_F(Syncs, ANearlyFullDiskRefusesWritesBeforeAnyIsInDoubt) {
  disk.set_health(Health::kNearlyFull);
  EXPECT_EQ(code_of(driver.store().write_and_wait(batch)), "disk_full");
  EXPECT_EQ(code_of(driver.store().check_ready()), "disk_full");
  EXPECT_EQ(visible(), before);
  disk.set_health(Health::kSound);
  must(driver.store().write_and_wait(batch));
  EXPECT_EQ(visible(), after);
}

TEST_F(Syncs, ADiskThatFillsWithoutWarningLeavesOnlyOneWriteInDoubt) {
  disk.set_health(Health::kFull);
  EXPECT_EQ(code_of(driver.store().write_and_wait(batch)), "outcome_unknown");
  EXPECT_EQ(code_of(driver.store().write_and_wait(batch)), "disk_full");
  EXPECT_EQ(visible(), before);
  mend_disk();
  must(driver.store().write_and_wait(batch));
  EXPECT_EQ(visible(), after);
}

TEST_F(Syncs, ConcurrentWritersAndReadersLoseNothingAcrossRecoveries) {
  Store& store = driver.store();
  std::vector<OrderId> acknowledged;
  std::atomic<std::size_t> written = 0;
  {
    const std::jthread writer([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const BatchResult result = store.write_and_wait({.commands = {create({.buyer = "bob"})}});
        if (result) acknowledged.push_back(result->front()->id);
        written = acknowledged.size();
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    });
    const std::jthread reader([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) EXPECT_EQ(code_of(store.get(id)), "ok");
    });
    for (const Health fault : {Health::kFailsSyncs, Health::kFull, Health::kFailsSyncs}) {
      const std::size_t earlier = written;
      EXPECT_TRUE(eventually([&] { return written > earlier + 50; }));
      disk.set_health(fault);
      EXPECT_TRUE(eventually([&] { return !store.check_ready(); }));
      mend_disk();
    }
  }
  disk.cut_power();
  driver.close();
  disk.restore_power(prng);
  for (const OrderId each : acknowledged) EXPECT_EQ(code_of(driver.store().get(each)), "ok");
  EXPECT_EQ(driver.differences(), Lines{});
}

// This also shows that the disk does forget: the batch was written, and only its sync is missing.
TEST_F(Syncs, APowerCutTakesAWriteThatWasNotSynced) {
  disk.cut_power_in(FragileDisk::Activity::kLog, 1);
  EXPECT_EQ(code_of(driver.store().write_and_wait(batch)), "outcome_unknown");
  driver.close();
  EXPECT_GT(disk.restore_power(prng), 0U);
  EXPECT_EQ(visible(), before);
}

TEST_F(Syncs, APowerCutLeavesTheFirstWritesToANewFolder) {
  must(driver.store().write_and_wait(batch));
  disk.cut_power();
  driver.close();
  disk.restore_power(prng);
  EXPECT_EQ(visible(), after);
}

// The write reached the kernel but not the disk. Once a reader has seen it, it must stay.
TEST_F(Syncs, AnUnsyncedWriteThatARecoveryFindsIsMadeDurable) {
  disk.set_health(Health::kFailsSyncs);
  EXPECT_EQ(code_of(driver.store().write_and_wait(batch)), "outcome_unknown");
  mend_disk();
  const Lines found = visible();
  disk.cut_power();
  driver.close();
  disk.restore_power(prng);
  EXPECT_EQ(visible(), found);
}

}  // namespace
}  // namespace orderbase
