// Implements Store by connecting the parts in the sub-folders.

#include <algorithm>
#include <mutex>

#include <fmt/core.h>

#include "kv/failures.h"
#include "kv/reopenable.h"
#include "orders/decide.h"
#include "orders/policy_json.h"
#include "replication/trimming.h"
#include "store/embedded/backup/checkpoints.h"
#include "store/embedded/folder/folder.h"
#include "store/embedded/folder/identity.h"
#include "store/embedded/folder/replica_state.h"
#include "store/embedded/keys.h"
#include "store/embedded/ledger_snapshot.h"
#include "store/embedded/maintenance/maintenance.h"
#include "store/embedded/maintenance/purge_compaction.h"
#include "store/embedded/meta_table.h"
#include "store/embedded/open.h"
#include "store/embedded/read/feed.h"
#include "store/embedded/read/queries.h"
#include "store/embedded/write/writer_thread.h"
#include "store/store.h"

namespace orderbase::embedded {
namespace {

// Replays the records that the last index flush did not cover.
Executor replay_log(const Folder& folder, const Options& options,
                    std::shared_ptr<const Policy> policy) {
  LogWriter log = folder.log_writer();
  std::unique_ptr<Index> index = folder.open_index(log.pending());
  index->catch_up(log.pending());
  return {std::move(log),
          std::move(index),
          ReceiptTable(*folder.db),
          {.lifecycle = options.lifecycle,
           .policy = std::move(policy),
           .clock = options.clock,
           .ref_filter_bytes = folder.ref_filter_bytes,
           .account_cache_bytes = folder.index_settings.memtable_bytes / 8,
           .max_batch_bytes = options.max_batch_bytes}};
}

// The parts that are built again when the database is reopened.
struct OpenStore {
  OpenStore(Folder opened, const Options& options, std::shared_ptr<const Policy> policy,
            Feed& given_feed, CommitSizes& sizes, Checkpoints& checkpoints, RecentErasures& recent)
      : folder(std::move(opened)),
        feed(given_feed),
        recent_erasures(recent),
        meta(*folder.db, options.clock),
        writer(
            *folder.db, replay_log(folder, options, std::move(policy)),
            [this](Position end) { feed.advance(end); }, sizes),
        purge_compactor(*folder.log_storage, checkpoints, recent, options) {}

  ~OpenStore() {
    if (!folder.tuning.flush_on_close) return;
    // Nothing is lost if this fails: the next opening replays the logs.
    static_cast<void>(kv::guarded<void>([this] {
      folder.db->recovery().check();
      writer.run([](Executor& executor) { executor.index().start_flush(); });
      folder.db->flush();
      return Result<>();
    }));
  }

  void catch_up(std::span<const kv::Change> changes) {
    const auto has_changed = [changes](std::string_view key) {
      return std::ranges::any_of(changes, [key](const kv::Change& change) {
        return change.family == kStateFamily && change.key == key;
      });
    };
    if (has_changed(kEpochsKey)) recent_erasures.are_due = true;
    meta.drain();
    const std::scoped_lock lock(changing_policy);
    writer.run([&](Executor& executor) {
      if (has_changed(kEpochsKey)) feed.set_epochs(Epochs(*folder.db));
      if (has_changed(kOpenPageKey)) executor.follow();
      if (!has_changed(kPolicyKey)) return;
      const Result<std::shared_ptr<const Policy>> policy = load_policy(*folder.db);
      if (!policy) throw MalformedBytes(policy.error().message);
      executor.set_policy(*policy);
    });
  }

  Folder folder;
  Feed& feed;
  RecentErasures& recent_erasures;
  std::mutex changing_policy;
  MetaTable meta;
  WriterThread writer;
  PurgeCompactor purge_compactor;
};

class EmbeddedStore final : public Store, private BackupSource {
 public:
  EmbeddedStore(std::shared_ptr<kv::Database> db, Options options)
      : db_(std::move(db)),
        options_(std::move(options)),
        checkpoints_(absolute(options_.folder) / kCheckpointsFolder,
                     options_.tuning.backup_timeout),
        store_(db_->recovery(), [this] { return open_parts(); }) {}

  Result<> open() { return store_.open(); }

  Result<> check_ready() const override {
    return TRY(store_.try_acquire())->writer.check_healthy();
  }

  Result<> check_backlog() const override {
    const auto store = store_.try_acquire();
    return store ? (*store)->writer.check_backlog() : Result<>();
  }

  StoreStats stats() const override {
    StoreStats stats = commit_sizes_.stats();
    stats.recoveries = db_->recovery().count();
    return stats;
  }

  void write(Batch batch, Done done) override {
    const auto store = store_.try_acquire();
    if (!store) return done(store.error());
    WriterThread& writer = (*store)->writer;
    PreparedBatch prepared(std::move(batch), *writer.latest());
    writer.write(std::move(prepared), std::move(done));
  }

  Result<Order> get(OrderId id) const override {
    return read<Order>([id](const StoreView& view) -> Result<Order> {
      std::optional<Record> record = view.find(id);
      if (!record) return order_not_found(id);
      return std::move(record->order);
    });
  }

  Result<OrderPage> list(const ListQuery& query) const override {
    TRY(check_list_filter(query.filter));
    return read<OrderPage>([&](const StoreView& view) { return list_orders(view, query); });
  }

  Result<std::vector<Count>> counts(const OrderFilter& filter, CountBy by) const override {
    TRY(check_list_filter(filter));
    return read<std::vector<Count>>(
        [&](const StoreView& view) { return count_orders(view, filter, by); });
  }

  Result<std::vector<OtherBuyer>> find_other_buyers(std::span<const RefKey> keys) override {
    const auto store = TRY(store_.acquire());
    return kv::guarded<std::vector<OtherBuyer>>(
        [&] { return read_other_buyers(*store->writer.latest(), keys); });
  }

  Result<std::vector<Balance>> balances(std::string_view party,
                                        std::optional<Timestamp> before) const override {
    return read<std::vector<Balance>>(
        [&](const StoreView& view) { return read_balances(view, party, before); });
  }

  Result<LedgerPage> entries(const LedgerQuery& query) const override {
    return read<LedgerPage>([&](const StoreView& view) { return read_entries(view, query); });
  }

  Result<AccountPage> accounts(const AccountQuery& query) const override {
    return read<AccountPage>([&](const StoreView& view) { return read_accounts(view, query); });
  }

  Result<std::unique_ptr<LedgerReader>> ledger_snapshot() override {
    const auto store = TRY(store_.acquire());
    std::shared_ptr<const StoreSnapshot> latest = store->writer.latest();
    // Each reader can keep two more memtables in memory, for as long as its client takes.
    if (latest->retained_bytes > options_.memory_bytes / 2) {
      return Error{ErrorCode::kOverloaded,
                   "slow downloads hold too much memory; try again when one has ended"};
    }
    return make_ledger_snapshot(std::move(latest), store.value, store.closing);
  }

  Result<std::vector<OrderId>> due_orders(std::size_t limit) override {
    if (!db_->commit_log().check_open()) return std::vector<OrderId>();  // the leader sweeps
    return read<std::vector<OrderId>>(
        [&](const StoreView& view) { return read_due_orders(view, options_.clock(), limit); });
  }

  Result<std::shared_ptr<const Policy>> policy() override {
    return TRY(store_.acquire())->writer.latest()->policy;
  }

  Result<std::shared_ptr<const Policy>> change_policy(const PolicyChange& change) override {
    const auto store = TRY(store_.try_acquire());
    const std::scoped_lock lock(store->changing_policy);
    WriterThread& writer = store->writer;
    TRY(writer.check_writable());
    Policy changed = TRY(writer.latest()->policy->with(change, options_.clock()));
    auto next = std::make_shared<const Policy>(std::move(changed));
    const std::string encoded = encode_policy(*next);
    try {
      // The task runs between two groups of writes, once the earlier one is readable.
      writer.run([&](Executor& executor) {
        commit_state(*db_, kPolicyKey, encoded);
        executor.set_policy(next);
      });
    } catch (const std::exception& failure) {
      return Error{ErrorCode::kOutcomeUnknown,
                   std::string("the change may or may not be stored: ") + failure.what()};
    }
    return next;
  }

  Result<ChangePage> changes(std::string_view cursor, std::size_t limit) const override {
    return read<ChangePage>(
        [&](const StoreView& view) { return feed_->read(view, cursor, limit); });
  }

  Result<ChangePage> scan(std::string_view cursor, std::size_t limit) override {
    return read<ChangePage>(
        [&](const StoreView& view) { return feed_->scan(view, cursor, limit); });
  }

  std::unique_ptr<Watch> watch(std::string_view cursor, std::function<void()> ready) override {
    return feed_->watch(cursor, std::move(ready));
  }

  Result<VerifyReport> verify(std::stop_token stop, const VerifyOptions& options) override {
    return maintain<VerifyReport>(stop, [&](WriterThread& writer, const std::stop_token& either) {
      const auto check = options.kind == VerifyKind::kFull ? verify_store : verify_changes;
      VerifyReport report = check(*db_, writer, either);
      if (!options.repairs || report.differences == 0) return report;
      rebuild_all(*db_, writer, either);
      report.repaired = report.differences;
      return report;
    });
  }

  Result<RebuildReport> rebuild(std::optional<std::string> party, std::stop_token stop) override {
    return maintain<RebuildReport>(stop, [&](WriterThread& writer, const std::stop_token& either) {
      return party ? rebuild_party(writer, *party, either) : rebuild_all(*db_, writer, either);
    });
  }

  Result<MetaPage> read_meta(const MetaQuery& query) override {
    const auto store = TRY(store_.acquire());
    return kv::guarded<MetaPage>([&] { return store->meta.read(query); });
  }

  Result<> change_meta(std::span<const MetaChange> changes) override {
    const auto store = TRY(store_.try_acquire());
    TRY(MetaTable::are_local(changes) ? store->writer.check_healthy()
                                      : store->writer.check_writable());
    return kv::guarded<void>([&] { return store->meta.change(changes); });
  }

  BackupSource* backup_source() override { return this; }

 private:
  Result<StoreImage> begin_backup() override {
    const auto store = TRY(store_.acquire());
    return kv::guarded<StoreImage>([&] {
      const std::optional<ReplicaState> replica = read_replica_state(*db_);
      StoreImage image = checkpoints_.begin(*db_, options_.clock());
      if (replica) image.log = {replica->log_id, replica->last.position, replica->last.tag};
      image.store = fmt::format("{:016x}", hash_of("store", store->folder.index_settings.ref_seed));
      return image;
    });
  }

  Result<std::string> read_backup(std::string_view image, std::string_view file,
                                  std::uint64_t offset) override {
    return kv::guarded<std::string>([&] { return checkpoints_.read(image, file, offset); });
  }

  Result<> end_backup(std::string_view image) override {
    checkpoints_.end(image);
    return {};
  }

  Result<> trim_log(const LogPlace& backed_up) override {
    if (options_.shared_log == nullptr) return {};
    return replication::trim_behind(*options_.shared_log, backed_up.position, backed_up.tag);
  }

  // A recovery loses nothing that the feed has delivered, so the feed keeps its epoch.
  Result<std::unique_ptr<OpenStore>> open_parts() {
    Folder folder = TRY(Folder::open(options_, db_));
    try {
      std::shared_ptr<const Policy> stored_policy = TRY(load_policy(*db_));
      if (!feed_) {
        const Position end = folder.log_writer().pending().end();
        if (!db_->is_replica()) commit_state(*db_, kEpochsKey, Epochs(*db_).with_new(end));
        feed_ = std::make_unique<Feed>(db_->is_replica());
      }
      feed_->set_epochs(Epochs(*db_));
      return std::make_unique<OpenStore>(std::move(folder), options_, std::move(stored_policy),
                                         *feed_, commit_sizes_, checkpoints_, recent_erasures_);
    } catch (const std::exception& failure) {
      return Error{
          kv::error_from(failure).code,
          fmt::format("cannot open {0}: {1}. If it is damaged, `orderbase rebuild --data {0}` "
                      "starts again from the orders that it holds",
                      options_.folder.string(), kv::message_of(failure))};
    }
  }

  template <typename T, typename Reader>
  Result<T> read(const Reader& reader) const {
    const auto store = TRY(store_.acquire());
    const std::shared_ptr<const StoreSnapshot> snapshot = store->writer.latest();
    return kv::guarded<T>([&] { return reader(snapshot->view()); });
  }

  template <typename T, typename Work>
  Result<T> maintain(const std::stop_token& stop, const Work& work) {
    const std::unique_lock lock(maintenance_, std::try_to_lock);
    if (!lock) return maintenance_is_running();
    const auto store = TRY(store_.acquire());
    TRY(db_->check_writable());  // verify and rebuild write a second index
    const kv::EitherStop either(stop, store.closing);
    return kv::guarded<T>([&] { return work(store->writer, either.token()); });
  }

  std::shared_ptr<kv::Database> db_;
  Options options_;
  CommitSizes commit_sizes_;
  Checkpoints checkpoints_;
  RecentErasures recent_erasures_;
  std::unique_ptr<Feed> feed_;
  std::mutex maintenance_;
  kv::Reopenable<OpenStore> store_;
};

}  // namespace

Result<std::shared_ptr<kv::Database>> open_database(const Options& options) {
  return TRY(kv::Database::open(kv_options(options)));
}

Result<std::unique_ptr<Store>> open_store(const Options& options,
                                          std::shared_ptr<kv::Database> database) {
  if (!database) database = TRY(open_database(options));
  auto store = std::make_unique<EmbeddedStore>(std::move(database), options);
  TRY(store->open());
  return store;
}

Result<bool> has_policy(const Options& options) {
  const std::shared_ptr<kv::Database> database = TRY(open_database(options));
  return kv::guarded<bool>([&] { return !read_state(*database, kPolicyKey).empty(); });
}

Result<RebuildReport> rebuild_store(const Options& options, bool drop_damaged_writes) {
  return kv::guarded<RebuildReport>([&] { return rebuild_offline(options, drop_damaged_writes); });
}

}  // namespace orderbase::embedded
