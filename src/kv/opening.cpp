// Opening a Database, at first and after a failure.

#include <array>

#include <fmt/core.h>
#include <rocksdb/env.h>
#include <rocksdb/listener.h>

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

class FailureListener : public rocksdb::EventListener {
 public:
  explicit FailureListener(Recovery& recovery) : recovery_(recovery) {}

  void OnBackgroundError(rocksdb::BackgroundErrorReason /*reason*/,
                         rocksdb::Status* status) override {
    if (status->IsCorruption()) recovery_.note_damage(status->ToString());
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

void Database::State::open() {
  rocksdb::DBOptions options = tuning.database();
  options.listeners.push_back(std::make_shared<FailureListener>(*recovery));
  // Sorted files that were never ingested are of no use.
  create_folder(*options.env, staging);
  empty_folder(*options.env, staging);

  std::vector<std::string> names = {rocksdb::kDefaultColumnFamilyName};
  if (holds_database(*options.env, files))
    check(rocksdb::DB::ListColumnFamilies(options, files, &names));
  std::vector<rocksdb::ColumnFamilyDescriptor> descriptors;
  descriptors.reserve(names.size());
  for (const std::string& name : names)
    descriptors.emplace_back(name, tuning.family(usage_of(name)));

  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DB* opened = nullptr;
  const rocksdb::Status status = rocksdb::DB::Open(options, files, descriptors, &handles, &opened);
  // RocksDB names the file of any other damage.
  if (status.IsCorruption() && status.ToString().find(files.string()) == std::string::npos) {
    throw Failure(status.ToString() +
                      ". If the write-ahead log is damaged, `orderbase rebuild --data FOLDER "
                      "--drop-damaged-writes` gives up the writes from the damage on",
                  Failure::Cause::kLasting);
  }
  check(status);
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
  state->open();
  return std::unique_ptr<Database>(new Database(std::move(state)));
} catch (const std::runtime_error& failure) {
  return Error{ErrorCode::kUnavailable,
               fmt::format("cannot open {}: {}", options.folder.string(), failure.what())};
}

}  // namespace orderbase::kv
