#include "store/embedded/replica/local_copy.h"

#include <mutex>
#include <utility>
#include <vector>

#include "kv/commit_log.h"
#include "kv/failures.h"
#include "kv/local_writer.h"
#include "kv/recovery.h"
#include "store/embedded/folder/folder.h"
#include "store/embedded/folder/identity.h"
#include "store/embedded/folder/replica_state.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

using replication::EntryHead;

class LocalCopy final : public replication::Copy, private kv::RecoveryListener {
 public:
  explicit LocalCopy(std::shared_ptr<kv::Database> db) : db_(std::move(db)) {}
  ~LocalCopy() override { db_->recovery().remove(*this); }

  Result<> open() { return db_->recovery().add(*this); }

  // A recovery can lose unsynced entries, so the position is unknown from the failure on.
  Result<EntryHead> last() const override {
    return kv::guarded<EntryHead>([this]() -> Result<EntryHead> {
      db_->recovery().check();
      const std::scoped_lock lock(mutex_);
      if (!state_) return Error{ErrorCode::kUnavailable, "the store is being opened again"};
      return state_->last;
    });
  }

  Result<> check_healthy() const override {
    if (const std::scoped_lock lock(mutex_); failure_) return *failure_;
    return db_->check_writable();
  }

  // If the log loses commits, a new epoch expires the feed cursors that had seen them.
  Result<std::string> fence_changes() override {
    std::string changes;
    TRY(db_->recovery().while_open([&]() -> Result<> {
      const std::string epochs = Epochs(*db_).with_new(stored_log_end(*db_));
      kv::encode_change(changes, {kv::Usage::kSmall, kStateFamily, kEpochsKey, epochs});
      return {};
    }));
    return changes;
  }

  // The mark is the number of the open page, by which log_scrub.h finds a page's entries.
  std::uint64_t mark_after(std::string_view changes, std::uint64_t before) const override {
    for (const kv::Change& change : kv::decode_changes(changes)) {
      if (change.family == kStateFamily && change.key == kOpenPageKey)
        before = ByteReader(change.value.value_or("")).fixed();
    }
    return before;
  }

  Result<> apply(std::span<const replication::Entry> entries) override {
    return db_->recovery().while_open([&]() -> Result<> {
      const std::vector<kv::Change> changes = TRY(write(entries));
      if (Result<> shown = db_->recovery().catch_up(changes); !shown) return fail(shown.error());
      set_last(entries.back().head);
      return {};
    });
  }

  // The committer keeps the database open.
  Result<> apply_own(const replication::Entry& entry) override {
    return kv::guarded<void>([&]() -> Result<> {
      TRY(write({&entry, 1}));
      set_last(entry.head);
      return {};
    });
  }

 private:
  Result<std::vector<kv::Change>> write(std::span<const replication::Entry> entries) {
    if (!entries.front().head.follows(TRY(last())))
      return Error{ErrorCode::kUnavailable, "the copy has gone back to an earlier position"};
    std::vector<kv::Change> changes;
    for (const replication::Entry& entry : entries) {
      const std::vector<kv::Change> decoded = kv::decode_changes(entry.changes);
      changes.insert(changes.end(), decoded.begin(), decoded.end());
    }
    const std::string state = ReplicaState{log_id_, entries.back().head}.encode();
    changes.push_back({kv::Usage::kSmall, kStateFamily, kReplicaKey, state});
    db_->local().write_unsynced(changes);
    changes.pop_back();
    return changes;
  }

  void set_last(const EntryHead& head) {
    const std::scoped_lock lock(mutex_);
    if (state_) state_->last = head;
  }

  // The database is now ahead of what readers see, until a recovery or a restart.
  Error fail(const Error& error) {
    const std::scoped_lock lock(mutex_);
    failure_ = error;
    return error;
  }

  Result<> attach() override {
    const std::optional<ReplicaState> stored = read_replica_state(*db_);
    if (!stored) return Error{ErrorCode::kUnavailable, "the folder is not a copy of a log"};
    const std::scoped_lock lock(mutex_);
    log_id_ = stored->log_id;
    state_ = stored;
    failure_.reset();
    return {};
  }

  void detach() override {
    const std::scoped_lock lock(mutex_);
    state_.reset();
  }

  void recovery_failed(const Error& /*reason*/) override {}
  Result<> catch_up(std::span<const kv::Change> /*changes*/) override { return {}; }

  std::shared_ptr<kv::Database> db_;
  std::uint64_t log_id_ = 0;
  mutable std::mutex mutex_;
  std::optional<ReplicaState> state_;
  std::optional<Error> failure_;
};

}  // namespace

Result<> start_copy(const Options& options, const std::shared_ptr<kv::Database>& db,
                    std::uint64_t log_id, std::optional<std::uint64_t> seed) {
  return kv::guarded<void>([&]() -> Result<> {
    const ReplicaState state{log_id, EntryHead::origin_of(log_id)};
    // One write, or a crash could leave an empty store that looks like another than the log's.
    if (seed && TRY(holds_no_store(*db))) {
      kv::WriteBatch changes;
      stage_identity(*db, *seed, changes);
      changes.put(db->family(kv::Usage::kSmall, kStateFamily), kReplicaKey, state.encode());
      db->local().write(changes);
    }
    TRY(Folder::open(options, db));
    save_replica_state(*db, options.folder, state);
    return {};
  });
}

Result<bool> holds_no_store(kv::Database& db) {
  return kv::guarded<bool>([&db] { return read_state(db, kFormatKey).empty(); });
}

Result<std::unique_ptr<replication::Copy>> open_copy(const Options& options,
                                                     std::shared_ptr<kv::Database> db) {
  TRY(Folder::open(options, db));  // refuses a newer format before any entry is applied
  TRY(kv::guarded<void>([&] {
    if (std::optional<ReplicaState> state = read_replica_state(*db)) {
      state->was_last = false;
      save_replica_state(*db, options.folder, *state);
    }
    return Result<>();
  }));
  auto copy = std::make_unique<LocalCopy>(std::move(db));
  TRY(copy->open());
  return copy;
}

}  // namespace orderbase::embedded
