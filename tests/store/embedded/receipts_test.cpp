// Tests how long the receipts of batches stay on the disk.

#include <gtest/gtest.h>

#include "kv/commit_log.h"
#include "kv/database.h"
#include "store/embedded/keys.h"
#include "store/harness/driver.h"

namespace orderbase::embedded {
namespace {

class StoredReceipts : public testing::Test {
 protected:
  static constexpr Timestamp kDay = 86'400'000;

  std::string send(const std::string& ref) {
    return describe(must(driver.store().write_and_wait(batch_with_ref(ref, {create()}))).at(0));
  }

  int receipts_on_disk() {
    const std::shared_ptr<kv::Database> db = database.lock();
    int receipts = 0;
    for (auto at = db->scan(db->family(kv::Usage::kRandom, kReceiptFamily), {}); at.valid();
         at.next())
      ++receipts;
    return receipts;
  }

  std::weak_ptr<kv::Database> database;
  Driver driver{{"own database", [this](const Opening& opening) -> Result<std::unique_ptr<Store>> {
                   const Options options = tiny_options(opening);
                   const std::shared_ptr<kv::Database> db = TRY(open_database(options));
                   database = db;
                   return open_store(options, db);
                 }}};
};

TEST_F(StoredReceipts, LeaveTheDiskAfterTheirLifetimeAndNotBefore) {
  driver.set_time(kDay - 1);
  EXPECT_EQ(send("early"), "created");
  driver.set_time(2 * kDay - 1);
  EXPECT_EQ(send("late"), "created");
  EXPECT_EQ(send("early"), "unchanged");
  EXPECT_EQ(receipts_on_disk(), 2);

  driver.set_time(3 * kDay - 1);
  EXPECT_TRUE(eventually([&] { return receipts_on_disk() == 1; }));
  EXPECT_EQ(send("late"), "unchanged");
  EXPECT_EQ(send("early"), "created");
}

TEST_F(StoredReceipts, AreFoundWhenTheClockGoesBackPastMidnight) {
  driver.set_time(kDay);
  EXPECT_EQ(send("basket"), "created");
  driver.set_time(kDay - 1000);
  driver.reopen();
  EXPECT_EQ(send("basket"), "unchanged");
}

TEST_F(StoredReceipts, GoWithTheOrdersThatARebuildGivesUp) {
  EXPECT_EQ(send("kept"), "created");
  const auto state = [this] { return database.lock()->family(kv::Usage::kSmall, kStateFamily); };
  const std::string earlier_end = database.lock()->get(state(), kOpenPageKey).value();
  EXPECT_EQ(send("lost"), "created");
  driver.close();
  const Options options = tiny_options(driver.opening());
  {
    // As if the write-ahead log were cut after the receipts had been flushed.
    const auto db = must(open_database(options));
    kv::WriteBatch batch;
    batch.put(db->family(kv::Usage::kSmall, kStateFamily), kOpenPageKey, earlier_end);
    db->commit_log().commit(batch);
  }
  EXPECT_EQ(must(rebuild_store(options, true)).orders, 1U);
  EXPECT_EQ(send("kept"), "unchanged");
  EXPECT_EQ(send("lost"), "created");
}

}  // namespace
}  // namespace orderbase::embedded
