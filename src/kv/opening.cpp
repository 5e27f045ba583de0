// Opening a Database, at first and after a failure.

#include <array>

#include <fmt/core.h>
#include <rocksdb/env.h>
#include <rocksdb/listener.h>

#include "kv/failures.h"
#include "kv/state.h"
#include "kv/status.h"

namespace orderbase::kv {
namespace {

namespace fs = std::filesystem;

constexpr auto kUsagePrefixes =
    std::to_array<std::string_view>({"small/", "sequential/", "ingested/", "summed/"});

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

void empty_folder(rocksdb::Env& env, const fs::path& folder) {
  std::vector<std::string> names;
  check(env.GetChildren(folder, &names));
  for (const std::string& name : names) check(env.DeleteFile(folder / name));
}

bool holds_database(rocksdb::Env& env, const fs::path& files) {
  return env.FileExists(files / "CURRENT").ok();
}

// RocksDB would take such a folder for a new one, and delete the tables in it.
void check_not_headless(rocksdb::Env& env, const fs::path& files) {
  std::vector<std::string> names;
  if (holds_database(env, files) || !env.GetChildren(files, &names).ok()) return;
  if (std::ranges::none_of(names, [](const std::string& name) { return name.ends_with(".sst"); }))
    return;
  throw Failure((files / "CURRENT").string() + " is missing", Failure::Cause::kLasting);
}

using Descriptors = std::vector<rocksdb::ColumnFamilyDescriptor>;

// Reads the manifest and the write-ahead log, finds each table of the families, and changes
// nothing.
struct ReadOnlyOpening {
  ReadOnlyOpening(rocksdb::DBOptions options, const fs::path& files,
                  const Descriptors& descriptors) {
    options.max_open_files = 128;
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    rocksdb::DB* opened = nullptr;
    status = rocksdb::DB::OpenForReadOnly(options, files, descriptors, &handles, &opened);
    db.reset(opened);
    for (rocksdb::ColumnFamilyHandle* handle : handles) families[handle->GetName()].reset(handle);
    if (status.ok()) db->GetLiveFilesMetaData(&tables);
  }

  rocksdb::Status status;
  std::unique_ptr<rocksdb::DB> db;
  std::map<std::string, Family> families;
  std::vector<rocksdb::LiveFileMetaData> tables;
};

// For a table whose end it cannot read, RocksDB may name only the manifest.
void check_each_table(rocksdb::DBOptions options, const fs::path& files,
                      const Descriptors& descriptors) {
  options.paranoid_checks = false;
  const ReadOnlyOpening lenient(options, files, descriptors);
  for (const rocksdb::LiveFileMetaData& table : lenient.tables) {
    const std::string path = files / table.relative_filename;
    std::uint64_t bytes = 0;
    check(options.env->FileExists(path).ok() ? options.env->GetFileSize(path, &bytes)
                                             : rocksdb::Status::Corruption("no such file", path));
    if (bytes != table.size) {
      check(rocksdb::Status::Corruption(
          path, fmt::format("it has {} bytes in place of {}", bytes, table.size)));
    }
    check_table(path, options.env);
  }
}

void check_opened(const rocksdb::Status& status, const rocksdb::DBOptions& options,
                  const fs::path& files, const Descriptors& descriptors) {
  if (!status.IsCorruption()) return check(status);
  check_each_table(options, files, descriptors);
  // RocksDB gives the path of any other damaged file.
  if (status.ToString().find(files.string()) != std::string::npos) check(status);
  throw Failure(status.ToString() +
                    ". If the write-ahead log is damaged, `orderbase rebuild --data FOLDER "
                    "--drop-damaged-writes` gives up the writes from the damage on",
                Failure::Cause::kLasting);
}

class FailureListener : public rocksdb::EventListener {
 public:
  explicit FailureListener(Recovery& recovery) : recovery_(recovery) {}

  void OnBackgroundError(rocksdb::BackgroundErrorReason /*reason*/,
                         rocksdb::Status* status) override {
    if (status->IsCorruption()) recovery_.note_damage(failure_from(*status).what());
    recovery_.note(failure_from(*status));
  }

  // RocksDB's own would take writes again without our finding out what became of the failed one.
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*status*/,
                            bool* recovers) override {
    *recovers = false;
  }

 private:
  Recovery& recovery_;
};

}  // namespace

std::string stored_name(Usage usage, std::string_view name) {
  return std::string(kUsagePrefixes.at(static_cast<std::size_t>(usage))).append(name);
}

Usage usage_of(std::string_view stored) {
  for (const Usage usage : {Usage::kSequential, Usage::kIngested, Usage::kSummed}) {
    if (stored.starts_with(stored_name(usage, ""))) return usage;
  }
  return Usage::kSmall;
}

Database::State::State(FolderLock folder_lock, Tuning settings, const fs::path& folder)
    : lock(std::move(folder_lock)),
      tuning(std::move(settings)),
      files(folder / kFilesFolder),
      staging(folder / "staging"),
      disk(*tuning.database().env, folder),
      recovery(
          std::make_unique<Recovery>(Recovery::Steps{.try_disk = [this] { disk.try_out(staging); },
                                                     .reopen =
                                                         [this] {
                                                           close();
                                                           open();
                                                         }})) {}

// Before the recovery, which hears of the database's last failures.
Database::State::~State() {
  close();
}

Family Database::State::own(rocksdb::ColumnFamilyHandle* handle) const {
  return {handle, [this](rocksdb::ColumnFamilyHandle* unused) {
            db->DestroyColumnFamilyHandle(unused).PermitUncheckedError();
          }};
}

Descriptors Database::State::families_in(const fs::path& folder) const {
  std::vector<std::string> names = {rocksdb::kDefaultColumnFamilyName};
  if (holds_database(*tuning.database().env, folder))
    check(rocksdb::DB::ListColumnFamilies(tuning.database(), folder, &names));
  Descriptors descriptors;
  descriptors.reserve(names.size());
  for (const std::string& name : names)
    descriptors.emplace_back(name, tuning.family(usage_of(name)));
  return descriptors;
}

void Database::State::check_copy(const fs::path& folder) const {
  const Descriptors descriptors = families_in(folder);
  const ReadOnlyOpening copy(tuning.database(), folder, descriptors);
  check_opened(copy.status, tuning.database(), folder, descriptors);
  // RocksDB compares a table with the manifest when it first reads from it.
  for (const rocksdb::LiveFileMetaData& table : copy.tables) {
    const Range first_key{table.smallestkey, table.smallestkey + '\0'};
    Cursor(*copy.db, copy.families.at(table.column_family_name), first_key, {}).valid();
  }
}

void Database::State::open(bool drops_ingested) {
  rocksdb::DBOptions options = tuning.database();
  options.listeners.push_back(std::make_shared<FailureListener>(*recovery));
  // Sorted files that were never ingested are of no use.
  create_folder(*options.env, staging);
  empty_folder(*options.env, staging);

  Descriptors descriptors = families_in(files);
  if (drops_ingested) {
    for (auto& family : descriptors) family.options.disable_auto_compactions = true;
    // Without its checks RocksDB would pass over damage in the other families too, and over a
    // damaged write in place of stopping at it.
    if (options.wal_recovery_mode != rocksdb::WALRecoveryMode::kPointInTimeRecovery) {
      Descriptors kept = descriptors;
      std::erase_if(kept, [](const auto& one) { return usage_of(one.name) == Usage::kIngested; });
      const rocksdb::Status status = ReadOnlyOpening(options, files, kept).status;
      check_opened(status, options, files, kept);
      options.paranoid_checks = false;
    }
  }

  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DB* opened = nullptr;
  check_opened(rocksdb::DB::Open(options, files, descriptors, &handles, &opened), options, files,
               descriptors);
  db.reset(opened);
  for (rocksdb::ColumnFamilyHandle* handle : handles) families[handle->GetName()] = own(handle);
}

void Database::State::close() {
  families.clear();
  db.reset();
}

Result<std::unique_ptr<Database>> Database::open(const Options& options) try {
  Options fitted = options;  // so that the room which writes leave free is enough for a flush
  fitted.write_buffer_bytes =
      std::min(options.write_buffer_bytes, Disk::reserve_under(options.folder) / 4 * 3);
  const Tuning tuning(fitted);
  rocksdb::Env& env = *tuning.database().env;
  const fs::path folder = fs::absolute(options.folder);
  const fs::path files = folder / kFilesFolder;
  check_not_headless(env, files);
  if (!holds_database(env, files) && env.FileExists(folder / kRestoringFolder).ok()) {
    return Error{ErrorCode::kUnavailable,
                 fmt::format("a restore into {} has not finished; if it was cut short, empty the "
                             "folder and run it again",
                             options.folder.string())};
  }
  if (!options.create_if_missing && !holds_database(env, files)) {
    return Error{ErrorCode::kNotFound,
                 fmt::format("there is no store in {}", options.folder.string())};
  }
  const bool is_new = !exists(folder);
  create_folder(env, files);
  if (is_new) permissions(folder, fs::perms::owner_all);
  FolderLock lock = TRY(FolderLock::take(options.folder, "reach it with --server"));
  auto state = std::make_unique<State>(std::move(lock), tuning, folder);
  state->open(options.drops_ingested);
  return std::unique_ptr<Database>(new Database(std::move(state)));
} catch (const std::runtime_error& failure) {
  return Error{ErrorCode::kUnavailable,
               fmt::format("cannot open {}: {}", options.folder.string(), message_of(failure))};
}

}  // namespace orderbase::kv
