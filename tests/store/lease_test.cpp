#include "store/lease.h"

#include <array>
#include <thread>

#include <gtest/gtest.h>

#include "json/fields.h"
#include "store/harness/driver.h"

namespace orderbase {
namespace {

constexpr const char* kRecordKey = "test/lease";

TEST(Leases, OneIsFreeForOthersFromItsExpiryOrRelease) {
  Lease lease;
  EXPECT_TRUE(lease.is_free_for("a", 100));
  lease.take("a", 100, 50);
  EXPECT_TRUE(lease.is_free_for("a", 149));
  EXPECT_FALSE(lease.is_free_for("b", 149));
  EXPECT_TRUE(lease.is_free_for("b", 150));
  lease.release(120);
  EXPECT_TRUE(lease.is_free_for("b", 120));
}

TEST(Leases, ARenewalWaitsForAFifthOfTheTerm) {
  Lease lease;
  lease.take("a", 100, 50);
  lease.renew(109, 50);
  EXPECT_EQ(lease.expires, 150);
  lease.renew(110, 50);
  EXPECT_EQ(lease.expires, 160);
}

// A process whose state is one number.
struct Holder {
  explicit Holder(Meta& meta)
      : record(meta, kRecordKey,
               {.format = 2,
                .read = [this](const MetaRecord& stored) { return read_count(stored); },
                .write = [this](json::Writer& out) { out.key("count").number(count); }},
               [this] { return local_time; }) {}

  Result<> read_count(const MetaRecord& stored) {
    count = 0;
    if (stored.document) count = TRY(json::count_member(stored.document->root(), "count"));
    return {};
  }

  bool take() { return must(record.try_take()); }

  std::uint64_t count = 0;
  Timestamp local_time = 0;
  LeasedRecord record;
};

class LeasedRecords : public testing::Test, public Driver {
 protected:
  LeasedRecords() : Driver(store_kinds().front()) {}

  void plant(const std::string& key, const std::string& text) {
    must(store().change_meta(std::array{MetaChange{key, text}}));
  }

  std::uint64_t stored_count() {
    const MetaRecord stored = must(read_meta_record(store(), kRecordKey, 2));
    return must(json::count_member(stored.document.value().root(), "count"));
  }

  Holder first{store()};
  Holder second{store()};
};

TEST_F(LeasedRecords, AnotherHolderWaitsForTheTermAndGetsTheSavedState) {
  ASSERT_TRUE(first.take());
  set_time(kNow + 1000);
  first.count = 7;
  must(first.record.save());
  first.count = 8;

  set_time(kNow + 1000 + kMetaLeaseTermMs - 1);
  EXPECT_FALSE(second.take());
  EXPECT_EQ(second.count, 7U);
  EXPECT_EQ(second.record.lease().holder, first.record.lease().holder);
  set_time(kNow + 1000 + kMetaLeaseTermMs);
  EXPECT_TRUE(second.take());
  EXPECT_EQ(second.count, 7U);
}

TEST_F(LeasedRecords, AReleaseSavesTheStateAndFreesTheLeaseAtOnce) {
  ASSERT_TRUE(first.take());
  first.count = 3;
  first.record.release();
  EXPECT_TRUE(second.take());
  EXPECT_EQ(second.count, 3U);
}

TEST_F(LeasedRecords, AHolderThatWasReplacedChangesNothing) {
  ASSERT_TRUE(first.take());
  set_time(kNow + kMetaLeaseTermMs);
  ASSERT_TRUE(second.take());
  first.count = 9;
  EXPECT_EQ(code_of(first.record.save()), "version_conflict");
  first.record.release();
  EXPECT_EQ(code_of(second.record.save()), "ok");
  second.record.release();
  EXPECT_EQ(code_of(first.record.save()), "version_conflict");
  EXPECT_EQ(stored_count(), 0U);
}

TEST_F(LeasedRecords, AnExpiredLeaseThatNobodyTookCanBeRenewed) {
  ASSERT_TRUE(first.take());
  set_time(kNow + 10 * kMetaLeaseTermMs);
  EXPECT_EQ(code_of(first.record.save()), "ok");
  EXPECT_FALSE(second.take());
}

TEST_F(LeasedRecords, ARenewalIsDueByTheLocalClock) {
  ASSERT_TRUE(first.take());
  first.count = 1;
  first.local_time = kMetaLeaseRenewal.count() - 1;
  must(first.record.save_if_due());
  EXPECT_EQ(stored_count(), 0U);
  ++first.local_time;
  must(first.record.save_if_due());
  EXPECT_EQ(stored_count(), 1U);
}

TEST_F(LeasedRecords, ALeaseInThePublishersFirstFormatIsRespected) {
  plant(kRecordKey, R"({"format":1,"count":4,"holder":"old:12","token":"5","until":1000001})");
  EXPECT_FALSE(first.take());
  EXPECT_EQ(first.record.holder_process(), "old:12");
  set_time(1'000'001);
  EXPECT_TRUE(first.take());
  EXPECT_EQ(stored_count(), 4U);
}

TEST_F(LeasedRecords, ANewerFormatIsRefusedAndLeftAlone) {
  plant(kRecordKey, R"({"format":3})");
  EXPECT_EQ(code_of(first.record.try_take()), "unsupported");
  first.record.release();
  EXPECT_EQ(must(read_meta_record(store(), kRecordKey, 3)).format, 3U);
}

TEST_F(LeasedRecords, ARecordWithALongerKeyIsAnotherRecord) {
  plant(std::string(kRecordKey) + "2", R"({"format":3})");
  EXPECT_TRUE(first.take());
}

TEST_F(LeasedRecords, ConcurrentHoldersLoseNoUpdate) {
  constexpr std::uint64_t kRounds = 20;
  const auto add = [](Holder* holder) {
    for (std::uint64_t done = 0; done < kRounds;) {
      if (!holder->take()) continue;
      ++holder->count;
      ++done;
      holder->record.release();
    }
  };
  {
    const std::jthread one(add, &first);
    const std::jthread other(add, &second);
  }
  EXPECT_EQ(stored_count(), 2 * kRounds);
}

}  // namespace
}  // namespace orderbase
