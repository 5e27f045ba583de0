// What only the embedded engine promises: durability, and its stored format.

#include <future>
#include <thread>

#include <fmt/core.h>

#include "counters/embedded/keys.h"
#include "counters/harness/fixture.h"
#include "kv/commit_log.h"
#include "kv/database.h"
#include "store/embedded/fragile_disk.h"
#include "store/embedded/table_damage.h"

namespace orderbase::counters {
namespace {

using Activity = FragileDisk::Activity;

class EmbeddedCounters : public testing::Test, public CounterFixture {
 protected:
  EmbeddedCounters() : CounterFixture(std::make_unique<EmbeddedStorage>()) {}
  ~EmbeddedCounters() override { close(); }

  EmbeddedStorage& own_storage() { return static_cast<EmbeddedStorage&>(storage()); }

  FragileDisk disk_;
};

TEST_F(EmbeddedCounters, APowerCutLosesNoAcknowledgedWriteAndDoublesNone) {
  own_storage().env = disk_.env();
  own_storage().options.memory_bytes = 16 << 10;
  Prng prng(1);
  std::int64_t acknowledged = 0;
  const auto send = [&](std::int64_t number) {
    const std::string ref = std::to_string(number);
    const auto is_taken = [](const std::string& outcome) {
      return outcome == "applied" || outcome == "repeated";
    };
    return is_taken(add({{"a", ref}, {"b"}}, ref)) &&
           is_taken(change(
               "board", fmt::format(R"({{"member":"{}"}},{{"member":"sum","add":{{"n":1}}}})", ref),
               ref));
  };
  for (int round = 0; round < 12; ++round) {
    counters();
    disk_.cut_power_in(std::array{Activity::kLog, Activity::kStaging, Activity::kIngest}[round % 3],
                       prng.between(0, 12));
    for (int i = 0; i < 1'000 && send(acknowledged); ++i) ++acknowledged;
    ASSERT_TRUE(disk_.cut_at());
    close();
    disk_.restore_power(prng);

    EXPECT_GE(total("a"), acknowledged);
    ASSERT_TRUE(send(acknowledged++));
    EXPECT_EQ(total("a"), acknowledged);
    EXPECT_EQ(total("b"), acknowledged);
    EXPECT_EQ(page("board", {"n"}, 0, 1), Lines{fmt::format("1 sum n={}", acknowledged)});
    EXPECT_EQ(must(counters().page({"board"})).total, acknowledged + 1);
  }
}

TEST_F(EmbeddedCounters, ConcurrentReadersAndTheCallerWaitForTheSync) {
  own_storage().env = disk_.env();
  counters();
  disk_.hold_log_syncs();
  std::future<std::string> outcome = std::async(std::launch::async, [&] { return add({{"c"}}); });
  disk_.wait_for_held_sync();
  EXPECT_EQ(total("c"), 0);
  EXPECT_EQ(outcome.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  disk_.release_log_syncs();
  EXPECT_EQ(outcome.get(), "applied");
  EXPECT_EQ(total("c"), 1);
}

TEST_F(EmbeddedCounters, AFailedSyncIsInDoubtAndStopsWritesButNotReadsUntilItHasRecovered) {
  own_storage().env = disk_.env();
  add({{"c"}});
  disk_.set_health(FragileDisk::Health::kFailsSyncs);
  EXPECT_EQ(add({{"c"}}), "outcome_unknown ");
  EXPECT_EQ(add({{"c"}}), "unavailable ");
  EXPECT_EQ(total("c"), 1);
  disk_.set_health(FragileDisk::Health::kSound);
  EXPECT_TRUE(eventually([this] { return add({{"d"}}) != "unavailable "; }));
  EXPECT_EQ(total("d"), 1);
  EXPECT_TRUE(total("c") == 1 || total("c") == 2);
}

class DamagedCounters : public EmbeddedCounters, public testing::WithParamInterface<std::string> {
 protected:
  std::vector<Result<Lines>> answers() {
    const auto members = [&]() -> Result<Lines> {
      return describe(TRY(counters().top("all", {}, 1000)));
    };
    const auto board = [&]() -> Result<Lines> {
      return Lines{std::to_string(TRY(counters().page({"board"})).total)};
    };
    return {members(), counters().names(Collection::kCounters, "", 1000), board()};
  }
};

INSTANTIATE_TEST_SUITE_P(Each, DamagedCounters,
                         testing::Values("summed/cells", "summed/records", "small/counters"));

TEST_P(DamagedCounters, AnAnswerIsRightOrNamesTheFileEvenAfterACompaction) {
  // The journal keeps all that no checkpoint covers.
  own_storage().options.checkpoint_on_close = GetParam() != "small/counters";
  own_storage().options.memory_bytes = 64 << 20;
  const std::string long_name(200, 'x');
  for (int i = 0; i < (GetParam() == "summed/cells" ? 30 : 120); ++i) {
    const std::string name = fmt::format("{:03}{}", i, long_name);
    ASSERT_EQ(add({{"all", name}, {GetParam() == "summed/cells" ? "one" : name}}), "applied");
  }
  change("board", R"({"member":"a"})");
  const std::vector<Result<Lines>> expected = answers();
  close();

  const std::filesystem::path folder = own_storage().data_folder();
  int refused = 0;
  for_each_damage(folder, split_into_small_tables(folder), GetParam(), [&](const auto& damage) {
    for (int round = 0; round < 2; ++round, compact_all(folder)) {
      if (const auto opened = storage().open(); !opened) {
        EXPECT_TRUE(damage.is_named_by(opened)) << opened.error().message;
        continue;
      }
      const std::vector<Result<Lines>> found = answers();
      close();
      for (std::size_t i = 0; i < found.size(); ++i) {
        EXPECT_TRUE(found[i] ? *found[i] == *expected[i] : damage.is_named_by(found[i])) << i;
        refused += found[i] ? 0 : 1;
      }
    }
  });
  EXPECT_GT(refused, 0);
}

TEST_F(EmbeddedCounters, ANewerFormatIsRefused) {
  counters();
  {
    const std::shared_ptr<kv::Database> db = own_storage().database();
    kv::WriteBatch batch;
    batch.put(db->family(kv::Usage::kSmall, embedded::kJournalFamily), embedded::kFormatKey,
              embedded::numbered("", 2, 8));
    db->commit_log().commit(batch);
  }
  close();
  EXPECT_TRUE(mentions(storage().open(), "format 2, which is newer"));
}

TEST_F(EmbeddedCounters, TheCleanerRemovesAllThatADeletedOneHeld) {
  for (int i = 0; i < 300; ++i) {
    add({{"c", std::to_string(i), 1, now - i * kHour}});
    change("b", fmt::format(R"({{"member":"{0}","set":{{"n":{0}}}}})", i));
  }
  write(EraseCounter{"c"});
  write(EraseBoard{"b"});
  must(counters().clean());
  const std::shared_ptr<kv::Database> db = own_storage().database();
  Lines keys;
  for (const std::string_view name : {embedded::kCellsFamily, embedded::kRecordsFamily}) {
    for (kv::Cursor at = db->scan(db->family(kv::Usage::kSummed, name), {}); at.valid(); at.next())
      keys.emplace_back(at.key());
  }
  EXPECT_EQ(keys, Lines{std::string(embedded::kCheckpointKey)});
}

TEST_F(EmbeddedCounters, AConcurrentCleanerRunsByItself) {
  using namespace std::chrono_literals;
  Counters cleaned(must(storage().open()),
                   {.clock = [&] { return now.load(); }, .cleaning_interval = 1ms});
  const SeriesQuery then{"c", "", Step::k1s, now, now + 1};
  must(cleaned.write_and_wait(AddIncrements{{{"c"}}}));
  // With the clock set back, the query is refused only if the cleaner has removed that second.
  for (int tries = 0; tries < 6'000 && cleaned.series(then); ++tries) {
    now += kDay;
    std::this_thread::sleep_for(10ms);
    now -= kDay;
  }
  EXPECT_EQ(fault_of(cleaned.series(then)), "invalid_parameter from");
}

}  // namespace
}  // namespace orderbase::counters
