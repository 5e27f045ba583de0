#include "kv/database.h"

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include <fmt/core.h>
#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/sst_file_writer.h>

#include "base/folder_lock.h"
#include "kv/status.h"
#include "kv/tuning.h"

namespace orderbase::kv {
namespace {

namespace fs = std::filesystem;

// A family's stored name starts with its usage, because its settings are needed to open it.
constexpr auto kUsagePrefixes =
    std::to_array<std::string_view>({"small/", "sequential/", "ingested/", "summed/"});

std::string stored_name(Usage usage, std::string_view name) {
  return std::string(kUsagePrefixes.at(static_cast<std::size_t>(usage))).append(name);
}

Usage usage_of(std::string_view name) {
  for (const Usage usage : {Usage::kSequential, Usage::kIngested, Usage::kSummed}) {
    if (name.starts_with(stored_name(usage, ""))) return usage;
  }
  return Usage::kSmall;
}

// A new folder survives a power cut only once the one above it has been synced.
void create_folder(rocksdb::Env& env, const fs::path& folder) {
  if (env.FileExists(folder).ok()) return;
  const fs::path parent = folder.parent_path();
  create_folder(env, parent);
  check(env.CreateDirIfMissing(folder));
  std::unique_ptr<rocksdb::Directory> directory;
  check(env.NewDirectory(parent, &directory));
  check(directory->Fsync());
}

// Sorted files that were never ingested are of no use.
void empty_folder(rocksdb::Env& env, const fs::path& folder) {
  std::vector<std::string> names;
  check(env.GetChildren(folder, &names));
  for (const std::string& name : names) check(env.DeleteFile(folder / name));
}

}  // namespace

struct Database::State {
  State(FolderLock folder_lock, Tuning settings, fs::path staging_folder)
      : lock(std::move(folder_lock)),
        tuning(std::move(settings)),
        staging(std::move(staging_folder)) {}

  FolderLock lock;
  Tuning tuning;
  fs::path staging;
  std::unique_ptr<rocksdb::DB> db;
  std::mutex families_mutex;
  std::map<std::string, Family> families;
  std::atomic<std::uint64_t> staged_files;

  Family own(rocksdb::ColumnFamilyHandle* handle) const {
    return {handle, [this](rocksdb::ColumnFamilyHandle* unused) {
              db->DestroyColumnFamilyHandle(unused).PermitUncheckedError();
            }};
  }

  void open(const fs::path& folder, bool exists) {
    std::vector<std::string> names = {rocksdb::kDefaultColumnFamilyName};
    if (exists) check(rocksdb::DB::ListColumnFamilies(tuning.database(), folder, &names));
    std::vector<rocksdb::ColumnFamilyDescriptor> descriptors;
    descriptors.reserve(names.size());
    for (const std::string& name : names)
      descriptors.emplace_back(name, tuning.family(usage_of(name)));

    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    rocksdb::DB* opened = nullptr;
    const rocksdb::Status status =
        rocksdb::DB::Open(tuning.database(), folder, descriptors, &handles, &opened);
    // RocksDB names the file of any other damage.
    if (status.IsCorruption() && status.ToString().find(folder.string()) == std::string::npos) {
      throw Failure(status.ToString() +
                        ". If the write-ahead log is damaged, `orderbase rebuild --data FOLDER "
                        "--drop-damaged-writes` gives up the writes from the damage on",
                    false);
    }
    check(status);
    db.reset(opened);
    for (rocksdb::ColumnFamilyHandle* handle : handles) families[handle->GetName()] = own(handle);
  }
};

Result<std::unique_ptr<Database>> Database::open(const Options& options) try {
  const Tuning tuning(options);
  rocksdb::Env& env = *tuning.database().env;
  const fs::path files = fs::absolute(options.folder) / "rocksdb";
  const auto exists = [&] { return env.FileExists(files / "CURRENT").ok(); };
  if (!options.create_if_missing && !exists()) {
    return Error{ErrorCode::kNotFound,
                 fmt::format("there is no store in {}", options.folder.string())};
  }
  create_folder(env, files);

  FolderLock lock = TRY(FolderLock::take(options.folder, "reach it with --server"));
  auto state = std::make_unique<State>(std::move(lock), tuning, files.parent_path() / "staging");
  create_folder(env, state->staging);
  empty_folder(env, state->staging);
  state->open(files, exists());
  return std::unique_ptr<Database>(new Database(std::move(state)));
} catch (const std::runtime_error& failure) {
  return Error{ErrorCode::kUnavailable,
               fmt::format("cannot open {}: {}", options.folder.string(), failure.what())};
}

Database::Database(std::unique_ptr<State> state) : state_(std::move(state)) {}
Database::~Database() = default;

Family Database::family(Usage usage, std::string_view name) {
  const std::scoped_lock lock(state_->families_mutex);
  const std::string stored = stored_name(usage, name);
  if (!state_->families.contains(stored)) {
    rocksdb::ColumnFamilyHandle* handle = nullptr;
    check(state_->db->CreateColumnFamily(state_->tuning.family(usage), stored, &handle));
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
  check(state_->db->DropColumnFamily(found->second.get()));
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
  check(status);
  return value;
}

Cursor Database::scan(const Family& family, Range range, const Snapshot& snapshot) const {
  return {*state_->db, family, std::move(range), snapshot};
}

void Database::commit(const Batch& batch) {
  rocksdb::WriteOptions options;
  options.sync = true;
  check(state_->db->Write(options, batch.changes_.get()));
}

void Database::flush() {
  const std::scoped_lock lock(state_->families_mutex);
  for (const auto& [name, family] : state_->families) {
    rocksdb::FlushOptions options;
    options.allow_write_stall = true;
    check(state_->db->Flush(options, family.get()));
  }
}

void Database::compact(const Family& family, const Range& range) {
  const rocksdb::Slice from(range.from);
  const rocksdb::Slice to(range.to);
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  // An ingested file may go straight to the lowest level, tombstones and all.
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  check(state_->db->CompactRange(options, family.get(), &from, to.empty() ? nullptr : &to));
}

SortedFile Database::new_sorted_file(const Family& family) {
  const Usage usage =
      usage_of(family->GetName()) == Usage::kSummed ? Usage::kSummed : Usage::kIngested;
  const rocksdb::Options options(state_->tuning.database(), state_->tuning.family(usage));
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
  check(state_->db->IngestExternalFiles(arguments));
}

}  // namespace orderbase::kv
