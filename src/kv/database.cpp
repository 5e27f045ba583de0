#include "kv/database.h"

#include <condition_variable>
#include <limits>

#include <fmt/core.h>
#include <rocksdb/convenience.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/utilities/checkpoint.h>

#include "kv/failures.h"
#include "kv/state.h"
#include "kv/status.h"

namespace orderbase::kv {

Database::Database(std::unique_ptr<State> state) : state_(std::move(state)) {}
Database::~Database() = default;

Result<> Database::check_writable() const {
  return guarded<void>([this] {
    state_->recovery->check_undamaged();
    state_->recovery->check();
    state_->disk.check_room();
    return Result<>();
  });
}

Recovery& Database::recovery() const {
  return *state_->recovery;
}

Family Database::family(Usage usage, std::string_view name) {
  const std::scoped_lock lock(state_->families_mutex);
  const std::string stored = stored_name(usage, name);
  if (!state_->families.contains(stored)) {
    rocksdb::ColumnFamilyHandle* handle = nullptr;
    state_->write([&] {
      check(state_->db->CreateColumnFamily(state_->tuning.family(usage), stored, &handle));
    });
    state_->families[stored] = state_->own(handle);
    if (usage == Usage::kSequential) lay_floor(state_->families[stored]);
  }
  return state_->families[stored];
}

// RocksDB writes each file of the bottom level a second time, to clear its sequence numbers. One
// file that spans all keys, beneath the others, spares them that.
void Database::lay_floor(const Family& family) {
  std::vector<SortedFile> files;
  SortedFile& floor = files.emplace_back(new_sorted_file(family));
  floor.put("", "");
  floor.put(std::string(16, '\xff'), "");
  ingest(files);
}

void Database::allow_runs(const Family& family, int runs) {
  check(state_->db->SetOptions(family.get(),
                               {{"level0_file_num_compaction_trigger", std::to_string(runs)}}));
}

std::vector<std::string> Database::family_names(Usage usage) const {
  const std::scoped_lock lock(state_->families_mutex);
  const std::string prefix = stored_name(usage, "");
  std::vector<std::string> names;
  for (const auto& [stored, family] : state_->families) {
    if (stored.starts_with(prefix)) names.push_back(stored.substr(prefix.size()));
  }
  return names;
}

void Database::drop(Usage usage, std::string_view name) {
  const std::scoped_lock lock(state_->families_mutex);
  const auto found = state_->families.find(stored_name(usage, name));
  if (found == state_->families.end()) return;
  state_->write([&] { check(state_->db->DropColumnFamily(found->second.get())); });
  state_->families.erase(found);
}

Snapshot Database::snapshot() const {
  rocksdb::DB* db = state_->db.get();
  return {db->GetSnapshot(),
          [db](const rocksdb::Snapshot* unused) { db->ReleaseSnapshot(unused); }};
}

std::optional<std::string> Database::get(const Family& family, std::string_view key,
                                         const Snapshot& snapshot) const {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot.get();
  std::string value;
  const rocksdb::Status status = state_->db->Get(options, family.get(), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  if (!status.ok()) fail_read(status, *state_->db, family, Range::with_prefix(key));
  return value;
}

Cursor Database::scan(const Family& family, Range range, const Snapshot& snapshot) const {
  return {*state_->db, family, std::move(range), snapshot};
}

void Database::commit(const Batch& batch) {
  rocksdb::WriteOptions options;
  options.sync = true;
  state_->write([&] { check(state_->db->Write(options, batch.changes_.get())); });
}

void Database::flush() {
  const std::scoped_lock lock(state_->families_mutex);
  for (const auto& [name, family] : state_->families) {
    rocksdb::FlushOptions options;
    options.allow_write_stall = true;
    state_->write([&, &family = family] { check(state_->db->Flush(options, family.get())); });
  }
}

void Database::compact(const Family& family, const Range& range, const std::stop_token& stop) {
  const rocksdb::Slice from(range.from);
  const rocksdb::Slice to(range.to);
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  // An ingested file may go straight to the lowest level, tombstones and all.
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  std::atomic<bool> is_stopped = false;
  const std::stop_callback on_stop(stop, [&is_stopped] { is_stopped = true; });
  options.canceled = &is_stopped;
  state_->write([&] {
    check(state_->db->CompactRange(options, family.get(), &from, to.empty() ? nullptr : &to));
  });
}

bool Database::outlive_snapshots(const std::stop_token& stop) const {
  constexpr std::chrono::milliseconds kPollingTime(100);
  const rocksdb::SequenceNumber now = state_->db->GetLatestSequenceNumber();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  for (std::condition_variable_any never; !stop.stop_requested();) {
    std::uint64_t oldest = 0;  // as it stays if there is none
    state_->db->GetIntProperty(rocksdb::DB::Properties::kOldestSnapshotSequence, &oldest);
    if (oldest == 0 || oldest >= now) return true;
    never.wait_for(lock, stop, kPollingTime, [] { return false; });
  }
  return false;
}

void Database::checkpoint(const std::filesystem::path& folder) {
  if (check_writable()) flush();  // so that there is little to copy
  rocksdb::Checkpoint* created = nullptr;
  check(rocksdb::Checkpoint::Create(state_->db.get(), &created));
  const std::unique_ptr<rocksdb::Checkpoint> maker(created);
  constexpr auto kNeverFlush = std::numeric_limits<std::uint64_t>::max();
  std::unique_lock no_ingest(state_->ingesting);
  check(maker->CreateCheckpoint(folder, kNeverFlush));
  no_ingest.unlock();
  state_->check_copy(folder);
}

SortedFile Database::new_sorted_file(const Family& family) {
  const Usage usage =
      usage_of(family->GetName()) == Usage::kSummed ? Usage::kSummed : Usage::kIngested;
  rocksdb::Options options(state_->tuning.database(), state_->tuning.family(usage));
  if (usage == Usage::kIngested) options.compression = rocksdb::kNoCompression;  // soon merged
  auto writer = std::make_unique<rocksdb::SstFileWriter>(
      rocksdb::EnvOptions(options), options, family.get(), /*invalidate_page_cache=*/false);
  std::string path = state_->staging / fmt::format("{}.sst", ++state_->staged_files);
  check(writer->Open(path));
  return {family, std::move(path), std::move(writer)};
}

void Database::ingest(const std::vector<SortedFile>& files) {
  std::vector<rocksdb::IngestExternalFileArg> arguments;
  for (const SortedFile& file : files) {
    check(file.writer_->Finish());
    rocksdb::IngestExternalFileArg& argument = arguments.emplace_back();
    argument.column_family = file.family_.get();
    argument.external_files = {file.path_};
    argument.options.move_files = true;
    argument.options.write_global_seqno = false;
  }
  const std::shared_lock no_checkpoint(state_->ingesting);
  state_->write([&] { check(state_->db->IngestExternalFiles(arguments)); });
}

void verify_table_file(const std::filesystem::path& file) {
  check(rocksdb::VerifySstFileChecksum(rocksdb::Options(), rocksdb::EnvOptions(), file));
}

}  // namespace orderbase::kv
