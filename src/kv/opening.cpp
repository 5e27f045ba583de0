// Opens a Database, at the start and again after a failure.

#include <array>

#include <fmt/core.h>
#include <rocksdb/env.h>
#include <rocksdb/listener.h>

#include "kv/failures.h"
#include "kv/impl.h"
#include "kv/status.h"

namespace orderbase::kv {
namespace {

namespace fs = std::filesystem;

constexpr auto kUsagePrefixes =
    std::to_array<std::string_view>({"small/", "random/", "sequential/", "ingested/", "summed/"});

// A new folder survives a power cut only once its parent has been synced.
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

// Without a CURRENT file, RocksDB would treat the folder as new and delete its tables.
void check_current_file_is_not_lost(rocksdb::Env& env, const fs::path& files) {
  std::vector<std::string> names;
  if (holds_database(env, files) || !env.GetChildren(files, &names).ok()) return;
  if (std::ranges::none_of(names, [](const std::string& name) { return name.ends_with(".sst"); }))
    return;
  throw Failure((files / "CURRENT").string() + " is missing", Failure::Cause::kPermanent);
}

using Descriptors = std::vector<rocksdb::ColumnFamilyDescriptor>;

// Opening read-only checks the manifest, the write-ahead log and each table's presence, and changes
// nothing.
struct ReadOnlyDb {
  ReadOnlyDb(rocksdb::DBOptions options, const fs::path& files, const Descriptors& descriptors) {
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

// Finds the damaged table. If a table's footer is unreadable, RocksDB may blame only the manifest.
void check_each_table(rocksdb::DBOptions options, const fs::path& files,
                      const Descriptors& descriptors) {
  options.paranoid_checks = false;
  const ReadOnlyDb lenient(options, files, descriptors);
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
  // RocksDB's message has the path of any damaged file except the write-ahead log.
  if (status.ToString().find(files.string()) != std::string::npos) check(status);
  throw Failure(status.ToString() +
                    ". If the write-ahead log is damaged, `orderbase rebuild --data FOLDER "
                    "--drop-damaged-writes` gives up the writes from the damage on",
                Failure::Cause::kPermanent);
}

class FailureListener : public rocksdb::EventListener {
 public:
  explicit FailureListener(Recovery& recovery) : recovery_(recovery) {}

  void OnBackgroundError(rocksdb::BackgroundErrorReason /*reason*/,
                         rocksdb::Status* status) override {
    if (status->IsCorruption()) recovery_.report_damage(failure_from(*status).what());
    recovery_.report_failure(failure_from(*status));
  }

  // RocksDB's own recovery would resume writes before we know whether the failed one was stored.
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
  for (const Usage usage : {Usage::kRandom, Usage::kSequential, Usage::kIngested, Usage::kSummed}) {
    if (stored.starts_with(stored_name(usage, ""))) return usage;
  }
  return Usage::kSmall;
}

DatabaseImpl::DatabaseImpl(FolderLock folder_lock, Tuning settings, const fs::path& folder)
    : lock(std::move(folder_lock)),
      tuning(std::move(settings)),
      files(folder / kFilesFolder),
      staging(folder / "staging"),
      disk(*tuning.database().env, folder),
      recovery(
          std::make_unique<Recovery>(Recovery::Steps{.probe_disk = [this] { disk.probe(staging); },
                                                     .reopen =
                                                         [this] {
                                                           close();
                                                           open();
                                                         }})) {}

// RocksDB closes before the Recovery is destroyed, because it can report failures while it closes.
DatabaseImpl::~DatabaseImpl() {
  close();
}

Family DatabaseImpl::own(rocksdb::ColumnFamilyHandle* handle) const {
  return {handle, [this](rocksdb::ColumnFamilyHandle* unused) {
            db->DestroyColumnFamilyHandle(unused).PermitUncheckedError();
          }};
}

Descriptors DatabaseImpl::families_in(const fs::path& folder) const {
  std::vector<std::string> names = {rocksdb::kDefaultColumnFamilyName};
  if (holds_database(*tuning.database().env, folder))
    check(rocksdb::DB::ListColumnFamilies(tuning.database(), folder, &names));
  Descriptors descriptors;
  descriptors.reserve(names.size());
  for (const std::string& name : names)
    descriptors.emplace_back(name, tuning.family(usage_of(name)));
  return descriptors;
}

void DatabaseImpl::check_copy(const fs::path& folder) const {
  const Descriptors descriptors = families_in(folder);
  const ReadOnlyDb copy(tuning.database(), folder, descriptors);
  check_opened(copy.status, tuning.database(), folder, descriptors);
  // RocksDB compares a table with the manifest when it first reads from it.
  for (const rocksdb::LiveFileMetaData& table : copy.tables) {
    const Range first_key{table.smallestkey, table.smallestkey + '\0'};
    Cursor(*copy.db, copy.families.at(table.column_family_name), first_key, {}).valid();
  }
}

void DatabaseImpl::open(bool drops_ingested) {
  rocksdb::DBOptions options = tuning.database();
  options.listeners.push_back(std::make_shared<FailureListener>(*recovery));
  // A crash may have left sorted files that were never ingested.
  create_folder(*options.env, staging);
  empty_folder(*options.env, staging);

  Descriptors descriptors = families_in(files);
  if (drops_ingested) {
    for (auto& family : descriptors) family.options.disable_auto_compactions = true;
    // Turning paranoid_checks off also hides damage in the other families and in the write-ahead
    // log, so those are checked first.
    if (options.wal_recovery_mode != rocksdb::WALRecoveryMode::kPointInTimeRecovery) {
      Descriptors kept = descriptors;
      std::erase_if(kept, [](const auto& one) { return usage_of(one.name) == Usage::kIngested; });
      const rocksdb::Status status = ReadOnlyDb(options, files, kept).status;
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

void DatabaseImpl::close() {
  families.clear();
  db.reset();
}

Result<std::unique_ptr<Database>> Database::open(const Options& options) try {
  Options fitted = options;  // a flush of all memtables must fit in the disk's reserve
  fitted.write_buffer_bytes =
      std::min(options.write_buffer_bytes, Disk::reserve_under(options.folder) / 4 * 3);
  const Tuning tuning(fitted);
  rocksdb::Env& env = *tuning.database().env;
  const fs::path folder = fs::absolute(options.folder);
  const fs::path files = folder / kFilesFolder;
  check_current_file_is_not_lost(env, files);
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
  auto impl = std::make_unique<DatabaseImpl>(std::move(lock), tuning, folder);
  impl->open(options.drops_ingested);
  return std::unique_ptr<Database>(new Database(std::move(impl)));
} catch (const std::runtime_error& failure) {
  return Error{ErrorCode::kUnavailable,
               fmt::format("cannot open {}: {}", options.folder.string(), message_of(failure))};
}

}  // namespace orderbase::kv
