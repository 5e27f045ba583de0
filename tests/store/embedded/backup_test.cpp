#include "store/embedded/backup/backup.h"

#include <atomic>

#include <gtest/gtest.h>

#include "store/harness/driver.h"

namespace orderbase {
namespace {

namespace backup = embedded::backup;

class Backups : public testing::Test {
 protected:
  BackupSource& source() { return *original.store().backup_source(); }

  void restore_into(Driver& copy, std::optional<std::uint64_t> number) {
    must(backup::restore(repository, number, tiny_options(copy.opening())));
  }

  const StoreKind tiny{"tiny", [](const Opening& opening) {
                         embedded::Options options = tiny_options(opening);
                         options.tuning.backup_timeout = timeout;
                         return open_store(options);
                       }};
  static inline std::chrono::milliseconds timeout = std::chrono::minutes(10);
  Driver original{tiny};
  Driver repository_owner{tiny};
  const std::filesystem::path repository = repository_owner.opening().folder;
};

// The tiny store flushes and ingests all the time, so ingests race with the checkpoints.
TEST_F(Backups, ConcurrentWritesAreInEachBackupUpToOnePoint) {
  Store& store = original.store();
  std::atomic<std::uint64_t> acknowledged = 0;
  std::vector<std::uint64_t> at_least;
  {
    const std::jthread writer([&](const std::stop_token& stop) {
      for (; !stop.stop_requested() && acknowledged < 3000; ++acknowledged) {
        const std::string ref = std::to_string(acknowledged);
        must(store.write_and_wait({.commands = {create({.ref = ref, .status = "paid"}),
                                                create({.ref = ref, .buyer = "bob"})}}));
      }
    });
    while (at_least.size() < 5) {
      EXPECT_TRUE(eventually([&] { return acknowledged >= 100 * (at_least.size() + 1); }));
      at_least.push_back(acknowledged);
      must(backup::take(source(), repository, std::nullopt));
    }
  }
  for (std::size_t index = 0; index < at_least.size(); ++index) {
    Driver copy(tiny);
    restore_into(copy, index + 1);
    const std::uint64_t batches = copy.total({.buyer = "ann"});
    EXPECT_GE(batches, at_least[index]);
    EXPECT_EQ(copy.total({.buyer = "bob"}), batches);
    EXPECT_EQ(copy.total({.ref = std::to_string(batches - 1)}), 2U);
    EXPECT_EQ(copy.differences(), Lines{});
  }
}

TEST_F(Backups, ARestoredStoreKnowsNoCursorAndRepeatsNoId) {
  const Order kept = original.put(create());
  const std::string cursor = must(original.store().changes("", 10)).next_cursor;
  must(backup::take(source(), repository, std::nullopt));
  const OrderId lost = original.put_all(std::vector<Command>(5000, create())).back();

  Driver copy(tiny);
  restore_into(copy, std::nullopt);
  EXPECT_EQ(code_of(copy.store().changes(cursor, 10)), "cursor_expired");
  const Order added = copy.put(create());
  EXPECT_GT(added.id, lost);
  copy.reopen();
  EXPECT_EQ(describe(copy.changes_since("")), describe(std::vector{kept, added}));
  EXPECT_EQ(copy.differences(), Lines{});
}

TEST_F(Backups, ARestoredStoreHasThePolicyTheReceiptsAndTheExpiries) {
  const Batch basket = batch_with_ref(
      "basket", {create({.hold = true, .expires_at = Driver::kNow + 1, .tags = Lines{"cart"}})});
  const OrderId id = must(must(original.store().write_and_wait(basket)).at(0)).id;
  must(original.store().change_policy(
      Rule{.name = "credit", .party = "ann", .min_balance = decimal("-10")}));
  must(backup::take(source(), repository, std::nullopt));

  Driver copy(tiny);
  restore_into(copy, std::nullopt);
  EXPECT_EQ(describe(must(copy.store().write_and_wait(basket))), Lines{"unchanged"});
  EXPECT_EQ(copy.effect_of(create({.status = "paid"})), "insufficient_funds");
  EXPECT_EQ(copy.total({.tag = "cart"}), 1U);
  copy.set_time(Driver::kNow + 1);
  EXPECT_EQ(must(copy.store().due_orders(10)), std::vector{id});
}

TEST_F(Backups, OneThatIsStoppedLeavesNoBackupAndNoCheckpoint) {
  original.put(create());
  const std::stop_source stop;
  const backup::JobControl stops_it{stop.get_token(), [&](auto, auto) { stop.request_stop(); }};
  EXPECT_TRUE(mentions(backup::take(source(), repository, std::nullopt, stops_it), "stopped"));
  EXPECT_TRUE(must(backup::list(repository, backup::CheckLevel::kContent)).empty());
  EXPECT_TRUE(is_empty(original.opening().folder / "checkpoints"));
  EXPECT_EQ(must(backup::take(source(), repository, std::nullopt)).summary.number, 1U);
}

TEST_F(Backups, TheStoreRemovesTheCheckpointOfAnIdleOne) {
  const auto usual = std::exchange(timeout, std::chrono::milliseconds(20));
  const StoreImage image = must(source().begin_backup());
  timeout = usual;
  EXPECT_TRUE(eventually([&] { return is_empty(original.opening().folder / "checkpoints"); }));
  EXPECT_TRUE(mentions(source().read_backup(image.id, "CURRENT", 0), "run it again"));
}

TEST_F(Backups, OnlyTheImagesOwnFilesCanBeRead) {
  const StoreImage image = must(source().begin_backup());
  EXPECT_EQ(code_of(source().read_backup(image.id, "CURRENT", 0)), "ok");
  EXPECT_EQ(code_of(source().read_backup(image.id, "../../rocksdb/CURRENT", 0)), "not_found");
  EXPECT_EQ(code_of(source().read_backup("../rocksdb", "CURRENT", 0)), "not_found");
}

}  // namespace
}  // namespace orderbase
