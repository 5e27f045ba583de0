#include "store/embedded/fragile_disk.h"

#include <algorithm>
#include <fstream>
#include <functional>
#include <utility>

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

namespace orderbase {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

namespace {

IOStatus no_power() {
  return IOStatus::IOError("the power is cut");
}

// RocksDB pauses for a second after each failure in the background, which only slows a test.
class ShortSleepEnv : public rocksdb::EnvWrapper {
 public:
  explicit ShortSleepEnv(const std::shared_ptr<rocksdb::FileSystem>& files)
      : EnvWrapper(rocksdb::NewCompositeEnv(files)) {
    file_system_ = files;
  }

  void SleepForMicroseconds(int micros) override {
    EnvWrapper::SleepForMicroseconds(std::min(micros, 1000));
  }
};

}  // namespace

// Syncs are only recorded: what survives is decided by restore_power(), not by the real disk.
class FragileDisk::WritableFile : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  WritableFile(FragileDisk& disk, Path path, std::unique_ptr<rocksdb::FSWritableFile> file)
      : FSWritableFileOwnerWrapper(std::move(file)),
        disk_(disk),
        path_(std::move(path)),
        content_(disk.names_.at(path_)) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    const std::scoped_lock lock(disk_.mutex_);
    if (!disk_.has_power_for(path_)) return no_power();
    if (disk_.fault_applies(Health::kFull, path_))
      return IOStatus::NoSpace("no space left on device");
    content_->bytes.append(data.ToStringView());
    return target()->Append(data, options, debug);
  }

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*info*/, IODebugContext* debug) override {
    return Append(data, options, debug);
  }

  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    std::unique_lock lock(disk_.mutex_);
    if (disk_.activity_of(path_) == Activity::kLog) {
      disk_.sync_is_held_ = disk_.holding_syncs_;
      disk_.hold_changed_.notify_all();
      disk_.hold_changed_.wait(lock, [this] { return !disk_.holding_syncs_; });
    }
    if (disk_.fault_applies(Health::kFailsSyncs, path_))
      return IOStatus::IOError("the sync failed");
    if (!disk_.has_power_for(path_)) return no_power();
    content_->synced = content_->bytes.size();
    if (path_.filename().string().starts_with("MANIFEST")) disk_.ingesting_ = {};
    return IOStatus::OK();
  }

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return Sync(options, debug);
  }

 private:
  FragileDisk& disk_;
  Path path_;
  std::shared_ptr<Content> content_;
};

class FragileDisk::Directory : public rocksdb::FSDirectory {
 public:
  Directory(FragileDisk& disk, Path path) : disk_(disk), path_(std::move(path)) {}

  IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    const std::scoped_lock lock(disk_.mutex_);
    if (!disk_.has_power_for(path_)) return no_power();
    const auto is_here = [this](const Path& path) { return path.parent_path() == path_; };
    std::erase_if(disk_.unsynced_folders_, is_here);
    std::erase_if(disk_.synced_names_, [&](const auto& name) { return is_here(name.first); });
    for (const auto& name : disk_.names_) {
      if (is_here(name.first)) disk_.synced_names_.insert(name);
    }
    return IOStatus::OK();
  }

  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }

 private:
  FragileDisk& disk_;
  Path path_;
};

class FragileDisk::FileSystem : public rocksdb::FileSystemWrapper {
 public:
  explicit FileSystem(FragileDisk& disk) : FileSystemWrapper(Default()), disk_(disk) {}

  const char* Name() const override { return "FragileDisk"; }

  IOStatus NewWritableFile(const std::string& name, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    return change(
        name, [&] { return target()->NewWritableFile(name, options, file, debug); },
        [&] {
          disk_.names_[path_of(name)] = std::make_shared<Content>();
          *file = std::make_unique<WritableFile>(disk_, path_of(name), std::move(*file));
        });
  }

  IOStatus ReopenWritableFile(const std::string& name, const FileOptions& options,
                              std::unique_ptr<rocksdb::FSWritableFile>* file,
                              IODebugContext* debug) override {
    return change(
        name, [&] { return target()->ReopenWritableFile(name, options, file, debug); },
        [&] { *file = std::make_unique<WritableFile>(disk_, path_of(name), std::move(*file)); });
  }

  IOStatus GetFreeSpace(const std::string& name, const IOOptions& options, std::uint64_t* bytes,
                        IODebugContext* debug) override {
    const std::scoped_lock lock(disk_.mutex_);
    if (disk_.health_ != Health::kNearlyFull)
      return target()->GetFreeSpace(name, options, bytes, debug);
    *bytes = 0;
    return IOStatus::OK();
  }

  IOStatus NewDirectory(const std::string& name, const IOOptions& /*options*/,
                        std::unique_ptr<rocksdb::FSDirectory>* directory,
                        IODebugContext* /*debug*/) override {
    *directory = std::make_unique<Directory>(disk_, path_of(name));
    return IOStatus::OK();
  }

  IOStatus CreateDirIfMissing(const std::string& name, const IOOptions& options,
                              IODebugContext* debug) override {
    if (std::filesystem::exists(name)) return IOStatus::OK();
    return change(
        name, [&] { return target()->CreateDirIfMissing(name, options, debug); },
        [&] { disk_.unsynced_folders_.insert(path_of(name)); });
  }

  IOStatus DeleteFile(const std::string& name, const IOOptions& options,
                      IODebugContext* debug) override {
    return change(
        name, [&] { return target()->DeleteFile(name, options, debug); },
        [&] { disk_.names_.erase(path_of(name)); });
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    return change(
        to, [&] { return target()->RenameFile(from, to, options, debug); },
        [&] {
          // RocksDB's own diagnostic log is not written through this file system.
          const auto moved = disk_.names_.extract(path_of(from));
          if (moved) disk_.names_[path_of(to)] = moved.mapped();
        });
  }

  IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions& options,
                    IODebugContext* debug) override {
    {
      const std::scoped_lock lock(disk_.mutex_);
      disk_.ingesting_ = std::this_thread::get_id();
    }
    return change(
        to, [&] { return target()->LinkFile(from, to, options, debug); },
        [&] { disk_.names_[path_of(to)] = disk_.names_.at(path_of(from)); });
  }

 private:
  static Path path_of(const std::string& name) { return Path(name).lexically_normal(); }

  IOStatus change(const std::string& name, const std::function<IOStatus()>& perform,
                  const std::function<void()>& record) {
    const std::scoped_lock lock(disk_.mutex_);
    if (!disk_.has_power_for(name)) return no_power();
    IOStatus status = perform();
    if (status.ok()) record();
    return status;
  }

  FragileDisk& disk_;
};

FragileDisk::FragileDisk()
    : env_(std::make_unique<ShortSleepEnv>(std::make_shared<FileSystem>(*this))) {}
FragileDisk::~FragileDisk() = default;

StoreKind FragileDisk::store_kind() const {
  return {"fragile", [this](const Opening& opening) {
            embedded::Options options = tiny_options(opening);
            options.memory_bytes = std::size_t{16} << 20;  // for the smallest memtables
            options.env = env_.get();
            return open_store(options);
          }};
}

FragileDisk::Activity FragileDisk::activity_of(const Path& path) const {
  if (path.extension() == ".log") return Activity::kLog;
  if (ingesting_ == std::this_thread::get_id()) return Activity::kIngest;
  if (path.extension() != ".sst") return Activity::kMetadata;
  return path.parent_path().filename() == "staging" ? Activity::kStaging : Activity::kFlush;
}

bool FragileDisk::has_power_for(const Path& path) {
  if (powered_ && plan_ && plan_->activity == activity_of(path) && plan_->changes_before-- == 0) {
    powered_ = false;
    cut_at_ = path.filename();
  }
  return powered_;
}

void FragileDisk::cut_power_in(Activity activity, int changes_before) {
  const std::scoped_lock lock(mutex_);
  plan_ = {activity, changes_before};
}

void FragileDisk::cut_power() {
  const std::scoped_lock lock(mutex_);
  powered_ = false;
}

std::optional<std::string> FragileDisk::cut_at() const {
  const std::scoped_lock lock(mutex_);
  return cut_at_;
}

std::size_t FragileDisk::restore_power(Prng& prng) {
  const std::scoped_lock lock(mutex_);
  std::size_t unsynced_bytes = 0;
  for (const auto& [path, content] : names_) {
    std::filesystem::remove(path);
    unsynced_bytes += content->bytes.size() - content->synced;
  }
  for (const Path& folder : std::exchange(unsynced_folders_, {})) {
    std::filesystem::remove_all(folder);
  }
  std::erase_if(synced_names_, [](const auto& name) { return !exists(name.first.parent_path()); });
  for (const auto& [path, content] : synced_names_) {
    const std::size_t unsynced = content->bytes.size() - content->synced;
    if (unsynced > 0 && prng.percent(50)) content->synced += prng.next() % (unsynced + 1);
    content->bytes.resize(content->synced);
    std::ofstream(path, std::ios::binary) << content->bytes;
  }
  names_ = synced_names_;
  ingesting_ = {};
  plan_.reset();
  cut_at_.reset();
  powered_ = true;
  return unsynced_bytes;
}

void FragileDisk::hold_log_syncs() {
  const std::scoped_lock lock(mutex_);
  holding_syncs_ = true;
}

void FragileDisk::wait_for_held_sync() {
  std::unique_lock lock(mutex_);
  hold_changed_.wait(lock, [this] { return sync_is_held_; });
}

void FragileDisk::release_log_syncs() {
  const std::scoped_lock lock(mutex_);
  holding_syncs_ = false;
  hold_changed_.notify_all();
}

void FragileDisk::set_health(Health health) {
  const std::scoped_lock lock(mutex_);
  health_ = health;
  fault_has_begun_ = false;
}

bool FragileDisk::fault_applies(Health fault, const Path& path) {
  if (health_ != fault) return false;
  fault_has_begun_ = fault_has_begun_ || activity_of(path) == Activity::kLog;
  return fault_has_begun_;
}

}  // namespace orderbase
