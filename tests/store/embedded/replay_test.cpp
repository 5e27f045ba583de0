// Backups of a replica, the replay of its log, and a folder's ways onto and off that log.

#include <array>
#include <fstream>
#include <iterator>

#include <gtest/gtest.h>

#include "kv/commit_log.h"
#include "replication/memory_log.h"
#include "store/embedded/backup/backup.h"
#include "store/embedded/folder/replica_state.h"
#include "store/embedded/replica/local_copy.h"
#include "store/harness/driver.h"

namespace orderbase::embedded {
namespace {

constexpr std::uint64_t kReplayedLogId = 77;
constexpr std::uint64_t kReplayedSeed = 5;

// The only server of a log. It needs no lease, and dates its entries by its driver's clock.
class SoleServer final : private kv::CommitLog {
 public:
  explicit SoleServer(replication::SharedLog& log) : log_(log) {}
  ~SoleServer() override { stop(); }

  void start() {
    db_ = must(open_database(options()));
    if (must(holds_no_store(*db_))) must(start_copy(options(), db_, kReplayedLogId, kReplayedSeed));
    copy_ = must(open_copy(options(), db_));
    db_->set_commit_log(*this);
    epoch_ = must(copy_->last()).position + 1;
    append(must(copy_->fence_changes()));
    must(orders.open());
  }

  void stop(bool was_last = false) {
    orders.close();
    if (was_last)
      save_replica_state(*db_, options().folder, {kReplayedLogId, must(copy_->last()), true});
    copy_.reset();
    db_.reset();
  }

  Options options() {
    Options options = tiny_options(orders.opening());
    options.shared_log = &log_;
    return options;
  }

  BackupSource& source() { return *orders.store().backup_source(); }

  // While the server is stopped, this opens the folder without its log.
  Driver orders{
      {"replica", [this](const Opening& /*opening*/) { return open_store(options(), db_); }}};

 private:
  void commit(const kv::WriteBatch& batch) override { append(db_->encode(batch)); }

  void append(const std::string& changes) {
    const replication::EntryHead last = must(copy_->last());
    const replication::Entry entry{{.position = last.position + 1,
                                    .tag = hash_of(changes, last.tag),
                                    .previous = last.tag,
                                    .epoch = epoch_,
                                    .mark = copy_->mark_after(changes, last.mark),
                                    .total_bytes = last.total_bytes + changes.size(),
                                    .at = orders.now()},
                                   changes};
    if (!must(log_.append(entry))) throw std::runtime_error("the copy is not at the log's end");
    must(copy_->apply_own(entry));
  }

  replication::SharedLog& log_;
  std::shared_ptr<kv::Database> db_;
  std::unique_ptr<replication::Copy> copy_;
  std::uint64_t epoch_ = 0;
};

class Replays : public testing::Test {
 protected:
  void SetUp() override {
    must(log.create({kReplayedLogId, "secret", kReplayedSeed}));
    original.start();
  }

  // Returns the time before the step.
  Timestamp step() {
    const Timestamp before = store.now();
    store.set_time(before + 1000);
    restored.orders.set_time(store.now());
    return before;
  }

  backup::TakeResult back_up(std::optional<std::size_t> keep = std::nullopt) {
    return must(backup::take(original.source(), repository, keep));
  }

  Result<backup::ReplayResult> replay(std::optional<Timestamp> until = std::nullopt,
                                      std::optional<std::uint64_t> number = std::nullopt,
                                      const backup::JobControl& control = {}) {
    return backup::restore_and_replay(repository, number, log, until, restored.options(), control);
  }

  OrderId put_personal() {
    Items items;
    items.push_back({.sku = "mug", .detail = kPersonal});
    const OrderId id = store.put(create({.items = items, .detail = std::string(kPersonal)})).id;
    store.put_all(std::vector<Command>(20, create()));  // so that its page is closed
    return id;
  }

  bool log_has_secret() const {
    return std::ranges::any_of(log.contents().entries, [](const auto& entry) {
      return entry.second.changes.find(kSecret) != std::string::npos;
    });
  }

  bool restored_files_have_secret() {
    for (const auto& file : std::filesystem::directory_iterator(folder() / kv::kFilesFolder)) {
      std::ifstream in(file.path(), std::ios::binary);
      if (std::string(std::istreambuf_iterator<char>(in), {}).find(kSecret) != std::string::npos)
        return true;
    }
    return false;
  }

  std::filesystem::path folder() { return restored.options().folder; }
  std::string present_cursor() { return must(store.store().changes("now", 1)).next_cursor; }

  static constexpr std::string_view kSecret = "q7Zk2Xw9Lm4Vb8Rt";
  static constexpr std::string_view kPersonal = R"({"phone":"q7Zk2Xw9Lm4Vb8Rt","country":"NZ"})";
  static constexpr std::string_view kKept = R"({"country":"NZ"})";

  replication::MemoryLog log;
  SoleServer original{log};
  SoleServer restored{log};
  Driver& store = original.orders;
  const std::filesystem::path repository = original.options().folder.parent_path() / "backups";
};

TEST_F(Replays, ABackupAndTheLogGiveACopyThatGoesOn) {
  store.put_all(std::vector<Command>(300, create({.status = "paid"})));
  back_up();
  const Batch basket = batch_with_ref("basket", {create({.seller = "new", .status = "paid"})});
  must(store.store().write_and_wait(basket));
  must(store.store().change_policy(Rule{.name = "cents", .prefix = "", .decimals = 2}));
  must(store.store().change_meta(std::array{MetaChange{"t/1", "value"}}));
  const Lines before = describe(store.changes_since(""));
  const std::string cursor = present_cursor();
  original.stop();

  const backup::ReplayResult result = must(replay());
  EXPECT_EQ(result.replayed_commits, 3U);
  EXPECT_EQ(result.position, must(log.inspect()).last.position);
  EXPECT_TRUE(is_marked_as_replica(folder()));
  restored.start();
  Driver& copy = restored.orders;
  EXPECT_EQ(describe(copy.changes_since("")), before);
  EXPECT_EQ(describe(must(copy.store().write_and_wait(basket))), Lines{"unchanged"});
  EXPECT_EQ(copy.effect_of(create({.amount = "0.001"})), "too_many_decimals");
  EXPECT_EQ(must(copy.store().read_meta({.prefix = "t/"})).entries.at(0).value, "value");
  const Order added = copy.put(create());
  EXPECT_EQ(describe(copy.changes_since(cursor)), Lines{describe(added)});
  EXPECT_EQ(copy.differences(), Lines{});
}

TEST_F(Replays, WithoutTheLogABackupGivesAStoreOfItsOwn) {
  store.put(create());
  back_up();
  const OrderId lost = store.put(create()).id;
  must(backup::restore(repository, std::nullopt, restored.options()));
  EXPECT_FALSE(is_marked_as_replica(folder()));
  EXPECT_GT(restored.orders.put(create()).id, lost);
  EXPECT_EQ(restored.orders.total({.buyer = "ann"}), 2U);
}

TEST_F(Replays, ATimeLeavesOutLaterCommitsAlsoAcrossABackup) {
  back_up();
  const Order kept = store.put(create({.seller = "new"}));
  const std::string cursor = present_cursor();
  const Timestamp until = step();
  store.put(PatchOrder{.id = kept.id, .status = "paid"});
  back_up();
  // A restored order takes the ids further than time alone would.
  Order distant = kept;
  distant.id = make_order_id(std::uint64_t{1} << 40, kept.buyer);
  store.put(RestoreOrder{distant});
  const OrderId last = store.put(create()).id;
  const replication::EntryHead end = must(log.inspect()).last;

  const backup::ReplayResult result = must(replay(until));
  EXPECT_EQ(result.backup.number, 1U);
  EXPECT_EQ(result.at, until);
  EXPECT_EQ(result.position, end.position - 3);
  EXPECT_EQ(result.left_out_commits, 3U);
  EXPECT_EQ(must(log.inspect()).last, end);
  Driver& past = restored.orders;
  EXPECT_EQ(describe(past.changes_since("")), Lines{describe(kept)});
  EXPECT_EQ(code_of(past.store().changes(cursor, 1)), "cursor_expired");
  EXPECT_GT(past.put(create()).id, last);
  EXPECT_EQ(past.differences(), Lines{});
}

TEST_F(Replays, ABackupWithACommitFromAfterTheTimeIsPassedOver) {
  back_up();
  store.put(create());
  step();
  const Timestamp until = step();
  store.put(create());
  store.set_time(until);
  back_up();
  EXPECT_TRUE(mentions(replay(until, 2), "before the last commit in that backup"));
  EXPECT_EQ(must(replay(until)).backup.number, 1U);
  EXPECT_EQ(restored.orders.total({.buyer = "ann"}), 1U);
}

TEST_F(Replays, ConcurrentPurgeRemovesWhatWasErasedAfterTheTime) {
  const OrderId all = put_personal();
  const OrderId in_backup = put_personal();
  back_up();
  const OrderId in_log = put_personal();
  const OrderId twice = put_personal();
  const OrderId changed = put_personal();
  const OrderId bare = store.put(create()).id;
  const Timestamp until = step();
  const OrderId later = put_personal();
  store.put(PatchOrder{.id = in_log, .status = "paid"});
  store.put(PatchOrder{.id = twice, .tags = Lines{"sent"}});
  store.put(EraseOrder{twice, {"country", "phone"}});
  for (const OrderId id : {in_backup, changed, bare})
    store.put(PatchOrder{.id = id, .detail = R"({"country":"AU"})"});
  store.put(EraseOrder{all});
  for (const OrderId id : {in_backup, in_log, twice, changed, bare, later})
    store.put(EraseOrder{id, {"country"}});
  ASSERT_TRUE(eventually([this] { return !log_has_secret(); }));

  EXPECT_EQ(must(replay(until)).erased_orders, 6U);
  EXPECT_TRUE(restored_files_have_secret());  // so the search can find it
  Driver& past = restored.orders;
  for (const OrderId id : {in_backup, in_log, twice}) {
    const Order order = past.get(id);
    EXPECT_EQ(order.detail, kKept) << id;
    EXPECT_EQ((*order.items.begin()).detail, kKept) << id;
    EXPECT_EQ(order.status(), "pending");
    EXPECT_EQ(order.erased_version, 2U);
  }
  for (const OrderId id : {all, changed, bare}) EXPECT_EQ(past.get(id).detail, "") << id;
  EXPECT_EQ(code_of(past.store().get(later)), "not_found");
  for (const Order& version : past.changes_since(""))
    EXPECT_EQ(version.detail.find(kSecret), std::string::npos);
  EXPECT_EQ(past.differences(), Lines{});
  EXPECT_TRUE(eventually([this] { return !restored_files_have_secret(); }));
}

TEST_F(Replays, AKeyThatOneErasureRemovedIsNotKeptForTheNext) {
  const OrderId id = put_personal();
  back_up();
  const Timestamp until = step();
  store.put(EraseOrder{id, {"country"}});
  store.put(PatchOrder{.id = id, .detail = R"({"phone":"new","note":"x"})"});
  store.put(EraseOrder{id, {"country", "phone"}});
  must(replay(until));
  EXPECT_EQ(restored.orders.get(id).detail.find("phone"), std::string::npos);
}

TEST_F(Replays, TheLogIsTrimmedBehindTheBackupBeforeTheLatest) {
  const auto trim = [this](std::optional<std::size_t> keep) {
    store.put_all(std::vector<Command>(500, create()));
    const backup::BackupInfo behind = back_up(keep).trim_behind.value();
    must(original.source().trim_log(behind.log.value()));
    EXPECT_EQ(must(log.inspect()).first, behind.log->position);
    return behind.number;
  };
  EXPECT_EQ(trim(std::nullopt), 1U);
  EXPECT_EQ(trim(std::nullopt), 1U);
  EXPECT_EQ(trim(std::nullopt), 2U);
  EXPECT_TRUE(mentions(replay(std::nullopt, 1), "trimmed past it"));
  EXPECT_EQ(must(replay(std::nullopt, 2)).replayed_commits, 2U);
  EXPECT_EQ(trim(1), 4U);
}

TEST_F(Replays, ALogThatHasLostABackupsCommitIsRefused) {
  const replication::MemoryLog::Contents earlier = log.contents();
  store.put(create());
  back_up();
  original.stop();
  log.roll_back(earlier);
  EXPECT_TRUE(mentions(replay(), "has lost commits"));
  replication::EntryHead other = must(log.inspect()).last;
  for (int appended = 0; appended < 2; ++appended) {
    other = {.position = other.position + 1, .tag = other.tag + 1, .previous = other.tag};
    ASSERT_TRUE(must(log.append({other, ""})));
    EXPECT_TRUE(mentions(replay(), "has lost commits"));
    EXPECT_TRUE(is_empty(folder()));
  }
}

TEST_F(Replays, OneThatIsStoppedOrTrimmedMeanwhileLeavesNoStore) {
  back_up();
  store.put(create());
  store.put(create());
  const std::uint64_t backup_bytes =
      must(backup::list(repository, backup::CheckLevel::kSizes)).at(0).summary.bytes;
  const std::stop_source stop;
  const auto stop_once_copied = [&](std::uint64_t done, std::uint64_t /*total*/) {
    if (done == backup_bytes) stop.request_stop();
  };
  EXPECT_TRUE(mentions(replay({}, {}, {stop.get_token(), stop_once_copied}), "stopped"));
  EXPECT_TRUE(is_empty(folder()));
  const auto trim_all = [this](auto, auto) { must(log.trim(must(log.inspect()).last.position)); };
  EXPECT_TRUE(mentions(replay({}, {}, {.on_progress = trim_all}), "run the restore again"));
  EXPECT_TRUE(is_empty(folder()));
}

TEST_F(Replays, APeersFilesReplaceOnlyTheStore) {
  store.put(create());
  must(backup::copy_from_peer(original.source(), kReplayedLogId, restored.options()));
  store.put(create());
  create_directories(folder() / "backoffice");
  create_directories(folder() / "checkpoints/rocksdb/left by a crash");
  must(backup::copy_from_peer(original.source(), kReplayedLogId, restored.options()));
  EXPECT_TRUE(exists(folder() / "backoffice"));
  EXPECT_FALSE(exists(folder() / "checkpoints"));
  EXPECT_TRUE(is_marked_as_replica(folder()));
  EXPECT_TRUE(is_empty(original.options().folder / "checkpoints"));
  original.stop();
  restored.start();
  EXPECT_EQ(restored.orders.total({.buyer = "ann"}), 2U);
}

TEST_F(Replays, AFailedCopyOfAPeerLeavesTheOldStore) {
  const auto copy = [this](std::uint64_t log_id, const backup::JobControl& control = {}) {
    return backup::copy_from_peer(original.source(), log_id, restored.options(), control);
  };
  store.put(create());
  must(copy(kReplayedLogId));
  store.put(create());
  EXPECT_TRUE(mentions(copy(kReplayedLogId + 1), "not on this log"));
  const std::stop_source stop;
  const auto stop_it = [&](auto, auto) { stop.request_stop(); };
  EXPECT_TRUE(mentions(copy(kReplayedLogId, {stop.get_token(), stop_it}), "stopped"));
  EXPECT_FALSE(exists(folder() / "checkpoints"));
  EXPECT_EQ(restored.orders.total({.buyer = "ann"}), 1U);
  EXPECT_TRUE(mentions(copy(kReplayedLogId), "in use"));
}

TEST_F(Replays, TheLastCopyToStopLeavesTheLogWithItsCursors) {
  const OrderId first = store.put(create()).id;
  const std::string cursor = present_cursor();
  original.stop(/*was_last=*/true);
  EXPECT_TRUE(mentions(backup::leave_log(original.options(), /*is_asked=*/false), "--leave-log"));
  must(backup::leave_log(original.options(), /*is_asked=*/true));
  const Order added = store.put(create());
  EXPECT_LE(sequence_of(added.id), sequence_of(first) + 64);
  EXPECT_EQ(describe(store.changes_since(cursor)), Lines{describe(added)});
}

TEST_F(Replays, AnyOtherCopyLeavesItAsARestoredOne) {
  must(backup::leave_log(restored.options(), /*is_asked=*/true));
  EXPECT_FALSE(exists(folder()));
  store.put(create());
  const std::string cursor = present_cursor();
  must(backup::copy_from_peer(original.source(), kReplayedLogId, restored.options()));
  const OrderId missed = store.put_all(std::vector<Command>(500, create())).back();

  EXPECT_TRUE(mentions(backup::leave_log(restored.options(), /*is_asked=*/false), "--leave-log"));
  must(backup::leave_log(restored.options(), /*is_asked=*/true));
  EXPECT_FALSE(is_marked_as_replica(folder()));
  Driver& alone = restored.orders;
  EXPECT_GT(alone.put(create()).id, missed);
  EXPECT_EQ(code_of(alone.store().changes(cursor, 1)), "cursor_expired");
  EXPECT_EQ(alone.total({.buyer = "ann"}), 2U);
  EXPECT_EQ(alone.differences(), Lines{});
}

}  // namespace
}  // namespace orderbase::embedded
