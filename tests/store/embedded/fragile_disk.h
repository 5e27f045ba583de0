#pragma once

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "store/harness/prng.h"
#include "store/harness/stores.h"

namespace rocksdb {
class Env;
}

namespace orderbase {

// A file system for RocksDB that knows what a power cut would leave of a folder: each file's
// bytes up to its last sync, under the names that its folder had at the folder's last sync.
// Killing a process cannot show that, because the kernel still writes out what it was given.
class FragileDisk {
 public:
  // What a change to the disk is part of.
  enum class Activity : std::uint8_t {
    kLog,       // the write-ahead log
    kFlush,     // a table that a memtable or a compaction becomes
    kStaging,   // a sorted file, before it is ingested
    kIngest,    // from linking sorted files to the sync of the manifest
    kMetadata,  // any other use of the manifest or a folder
  };

  FragileDisk();
  ~FragileDisk();

  // A tiny embedded store on this disk, which must outlive it. Its folder must be new.
  StoreKind store_kind() const;
  rocksdb::Env* env() const { return env_.get(); }

  // Lets `changes_before` changes of one activity succeed. The next fails, as do all after it.
  void cut_power_in(Activity activity, int changes_before);
  void cut_power();
  // The file or folder whose change the planned cut hit.
  std::optional<std::string> cut_at() const;
  // Leaves only what was synced, sometimes with a torn part of the rest, and returns how many
  // bytes had not been synced. The store must be closed.
  std::size_t restore_power(Prng& prng);

  // Makes syncs of the log wait until they are released.
  void hold_log_syncs();
  void wait_for_held_sync();
  void release_log_syncs();

  // A fault that lasts until the health is kSound again. It starts with a write to the log, so that
  // a commit meets it before any background work does.
  enum class Health : std::uint8_t {
    kSound,
    kFailsSyncs,
    kNearlyFull,  // reports no free space, but accepts all writes
    kFull,        // reports free space, but fails all writes
  };
  void set_health(Health health);

 private:
  class FileSystem;
  class WritableFile;
  class Directory;

  using Path = std::filesystem::path;

  struct Content {
    std::string bytes;
    std::size_t synced = 0;
  };
  using Names = std::map<Path, std::shared_ptr<Content>>;

  struct Plan {
    Activity activity;
    int changes_before;
  };

  // These need mutex_.
  Activity activity_of(const Path& path) const;
  bool has_power_for(const Path& path);
  bool fault_applies(Health fault, const Path& path);

  mutable std::mutex mutex_;
  Names names_;
  Names synced_names_;
  std::set<Path> unsynced_folders_;  // created since the folder above them was synced
  std::thread::id ingesting_;

  std::optional<Plan> plan_;
  bool powered_ = true;
  std::optional<std::string> cut_at_;

  std::condition_variable hold_changed_;
  bool holding_syncs_ = false;
  bool sync_is_held_ = false;
  Health health_ = Health::kSound;
  bool fault_has_begun_ = false;

  std::unique_ptr<rocksdb::Env> env_;
};

}  // namespace orderbase
