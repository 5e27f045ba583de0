#include "kv/database.h"

#include <condition_variable>
#include <limits>

#include <rocksdb/convenience.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/write_batch.h>

#include "kv/commit_log.h"
#include "kv/failures.h"
#include "kv/impl.h"
#include "kv/local_writer.h"
#include "kv/status.h"

namespace orderbase::kv {

Range Range::with_prefix(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  if (!end.empty()) end.back() = static_cast<char>(static_cast<std::uint8_t>(end.back()) + 1);
  return {std::string(prefix), std::move(end)};
}

// The iterator keeps pointers to the slices, so they must not move.
struct Cursor::Bounds {
  Bounds(rocksdb::DB& database, Family read, Range keys)
      : db(database), family(std::move(read)), range(std::move(keys)) {}

  rocksdb::DB& db;
  Family family;
  Range range;
  rocksdb::Slice lower{range.from};
  rocksdb::Slice upper{range.to};
};

Cursor::Cursor(rocksdb::DB& db, const Family& family, Range range, const Snapshot& snapshot)
    : bounds_(std::make_unique<Bounds>(db, family, std::move(range))) {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot.get();
  options.fill_cache = false;  // a long scan would evict more useful blocks
  // While it looks for range deletions, RocksDB before 8.6.3 can drop a read error, such as a
  // damaged first block, and silently skip the rest of that level.
  options.ignore_range_deletions = true;
  options.iterate_lower_bound = &bounds_->lower;
  if (!bounds_->upper.empty()) options.iterate_upper_bound = &bounds_->upper;
  iterator_.reset(db.NewIterator(options, family.get()));
  iterator_->Seek(bounds_->lower);
}

Cursor::Cursor(Cursor&& other) noexcept = default;
Cursor::~Cursor() = default;

bool Cursor::valid() const {
  if (iterator_->Valid()) return true;
  if (iterator_->status().ok()) return false;
  fail_read(iterator_->status(), bounds_->db, bounds_->family, bounds_->range);
}

std::string_view Cursor::key() const {
  return iterator_->key().ToStringView();
}

std::string_view Cursor::value() const {
  return iterator_->value().ToStringView();
}

void Cursor::next() {
  iterator_->Next();
}

void Cursor::seek(std::string_view key) {
  iterator_->Seek(key);
}

void DatabaseImpl::commit(const WriteBatch& batch) {
  write_synced(*batch.changes_);
}

void DatabaseImpl::write_synced(rocksdb::WriteBatch& changes) {
  rocksdb::WriteOptions options;
  options.sync = true;
  write([&] { check(db->Write(options, &changes)); });
}

Database::Database(std::unique_ptr<DatabaseImpl> impl) : impl_(std::move(impl)) {}
Database::~Database() = default;

Result<> Database::check_writable() const {
  return guarded<void>([this] {
    impl_->recovery->check_undamaged();
    impl_->recovery->check();
    impl_->disk.check_room();
    return Result<>();
  });
}

Result<> Database::check_committable() const {
  TRY(check_writable());
  return shared_log_ != nullptr ? shared_log_->check_open() : Result<>();
}

Recovery& Database::recovery() const {
  return *impl_->recovery;
}

Family Database::family(Usage usage, std::string_view name) {
  return impl_->family(usage, name);
}

Family DatabaseImpl::family(Usage usage, std::string_view name) {
  const std::scoped_lock held(families_mutex);
  const std::string stored = stored_name(usage, name);
  if (!families.contains(stored)) {
    rocksdb::ColumnFamilyHandle* handle = nullptr;
    write([&] { check(db->CreateColumnFamily(tuning.family(usage), stored, &handle)); });
    families[stored] = own(handle);
    if (usage == Usage::kSequential) LocalWriter(*this).add_bottom_file(families[stored]);
  }
  return families[stored];
}

std::string DatabaseImpl::name_of_family(std::uint32_t id) {
  const std::scoped_lock held(families_mutex);
  for (const auto& [name, family] : families) {
    if (family->GetID() == id) return name;
  }
  throw std::logic_error("a batch has a family of another database");
}

void Database::set_max_sorted_runs(const Family& family, int runs) {
  check(impl_->db->SetOptions(family.get(),
                              {{"level0_file_num_compaction_trigger", std::to_string(runs)}}));
}

std::vector<std::string> Database::family_names(Usage usage) const {
  const std::scoped_lock lock(impl_->families_mutex);
  const std::string prefix = stored_name(usage, "");
  std::vector<std::string> names;
  for (const auto& [stored, family] : impl_->families) {
    if (stored.starts_with(prefix)) names.push_back(stored.substr(prefix.size()));
  }
  return names;
}

Snapshot Database::snapshot() const {
  rocksdb::DB* db = impl_->db.get();
  return {db->GetSnapshot(),
          [db](const rocksdb::Snapshot* unused) { db->ReleaseSnapshot(unused); }};
}

std::optional<std::string> Database::get(const Family& family, std::string_view key,
                                         const Snapshot& snapshot) const {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot.get();
  std::string value;
  const rocksdb::Status status = impl_->db->Get(options, family.get(), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  if (!status.ok()) fail_read(status, *impl_->db, family, Range::with_prefix(key));
  return value;
}

Cursor Database::scan(const Family& family, Range range, const Snapshot& snapshot) const {
  return {*impl_->db, family, std::move(range), snapshot};
}

CommitLog& Database::commit_log() {
  if (shared_log_ != nullptr) return *shared_log_;
  return *impl_;
}

LocalWriter Database::local() {
  return LocalWriter(*impl_);
}

void Database::flush() {
  // A copy, because a replica's commits look up families meanwhile.
  std::unique_lock lock(impl_->families_mutex);
  const std::map<std::string, Family> families = impl_->families;
  lock.unlock();
  for (const auto& [name, family] : families) {
    rocksdb::FlushOptions options;
    options.allow_write_stall = true;
    impl_->write([&, &family = family] {
      const rocksdb::Status flushed = impl_->db->Flush(options, family.get());
      if (!flushed.IsColumnFamilyDropped()) check(flushed);
    });
  }
}

void Database::compact(const Family& family, const Range& range, const std::stop_token& stop) {
  const rocksdb::Slice from(range.from);
  const rocksdb::Slice to(range.to);
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  // An ingested file may go straight to the bottom level, with its tombstones.
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  std::atomic<bool> is_stopped = false;
  const std::stop_callback on_stop(stop, [&is_stopped] { is_stopped = true; });
  options.canceled = &is_stopped;
  impl_->write([&] {
    check(impl_->db->CompactRange(options, family.get(), &from, to.empty() ? nullptr : &to));
  });
}

bool Database::wait_for_older_snapshots(const std::stop_token& stop) const {
  constexpr std::chrono::milliseconds kPollingTime(100);
  const rocksdb::SequenceNumber now = impl_->db->GetLatestSequenceNumber();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  for (std::condition_variable_any never; !stop.stop_requested();) {
    std::uint64_t oldest = 0;  // stays zero if there is no snapshot
    impl_->db->GetIntProperty(rocksdb::DB::Properties::kOldestSnapshotSequence, &oldest);
    if (oldest == 0 || oldest >= now) return true;
    never.wait_for(lock, stop, kPollingTime, [] { return false; });
  }
  return false;
}

void Database::checkpoint(const std::filesystem::path& folder) {
  if (check_writable()) flush();  // so that there is little to copy
  rocksdb::Checkpoint* created = nullptr;
  check(rocksdb::Checkpoint::Create(impl_->db.get(), &created));
  const std::unique_ptr<rocksdb::Checkpoint> maker(created);
  constexpr auto kNeverFlush = std::numeric_limits<std::uint64_t>::max();
  std::unique_lock no_ingest(impl_->ingesting);
  check(maker->CreateCheckpoint(folder, kNeverFlush));
  no_ingest.unlock();
  impl_->check_copy(folder);
}

void verify_table_file(const std::filesystem::path& file) {
  check(rocksdb::VerifySstFileChecksum(rocksdb::Options(), rocksdb::EnvOptions(), file));
}

}  // namespace orderbase::kv
