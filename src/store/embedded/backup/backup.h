#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "store/backup_source.h"
#include "store/embedded/options.h"

// This folder owns backups: the server's side (checkpoints.h), and the commands that copy a
// checkpoint into a repository and restore from one. A repository is a folder of numbered backups,
// which share the files that they have in common. A replica gets a peer's files in the same way.
//
// These functions block the calling thread. A crash loses only the backup or restore in progress,
// because each appears in one step once all its files are on the disk.
namespace orderbase::embedded::backup {

struct BackupInfo {
  std::uint64_t number = 0;
  Timestamp at = 0;  // it has every write that was acknowledged by then
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::optional<LogPlace> log;  // of a store on a log
};

// Lets the caller stop long work, and follow its progress.
struct JobControl {
  std::stop_token stop;
  std::function<void(std::uint64_t done_bytes, std::uint64_t total_bytes)> on_progress;
};

struct TakeResult {
  BackupInfo summary;
  std::uint64_t copied_bytes = 0;
  std::uint64_t removed_backups = 0;
  // Of a store on a log: the backup to trim that log behind. It is the one before this one, so that
  // a restore can stop at any time between the two, or this one if no earlier one is left.
  std::optional<BackupInfo> trim_behind;
};

// Makes a backup, copying only the files that are missing or damaged in the repository. It then
// removes all but the latest `keep` backups.
Result<TakeResult> take(BackupSource& source, const std::filesystem::path& folder,
                        std::optional<std::size_t> keep, const JobControl& control = {});

struct ListedBackup {
  BackupInfo summary;
  std::vector<std::string> faults;  // empty if the backup can be restored
};

enum class CheckLevel : std::uint8_t { kSizes, kContent };

// Lists and checks the backups, oldest first.
Result<std::vector<ListedBackup>> list(const std::filesystem::path& folder, CheckLevel level,
                                       const JobControl& control = {});

// Restores backup `number`, or the latest, into `store.folder`, which must be empty or missing. The
// new store rejects all earlier feed cursors, and reuses no id that the original gave out.
Result<BackupInfo> restore(const std::filesystem::path& folder, std::optional<std::uint64_t> number,
                           const Options& store, const JobControl& control = {});

struct ReplayResult {
  BackupInfo backup;
  Timestamp at = 0;            // the store has every write that was acknowledged by then
  std::uint64_t position = 0;  // of its last entry
  std::uint64_t replayed_commits = 0;
  std::uint64_t left_out_commits = 0;
  std::uint64_t erased_orders = 0;  // by the commits that were left out
};

// Restores a replica's backup, and applies the entries that the log has at the call. It only reads
// the log. The result is a copy of that log.
//
// With `until`, the default is the latest backup from before then, and of the commits after that
// time it applies only the erasures. The result is a store of its own, as from restore().
Result<ReplayResult> restore_and_replay(const std::filesystem::path& folder,
                                        std::optional<std::uint64_t> number,
                                        replication::SharedLog& log, std::optional<Timestamp> until,
                                        const Options& store, const JobControl& control = {});

// Puts a checked copy of a running replica's files into `store.folder`, which must not be open, in
// place of any store there. A failure or a crash leaves the old store, or none. It refuses a peer
// that is not on that log.
Result<> copy_from_peer(BackupSource& peer, std::uint64_t log_id, const Options& store,
                        const JobControl& control = {});

// Makes a replica's closed folder a store of its own, with a warning, and does nothing to any
// other. It is refused without `is_asked`, because a forgotten --log would split the store in two.
// Unless the copy has every write (ReplicaState::was_last), cursors and ids are treated as by
// restore().
Result<> leave_log(const Options& store, bool is_asked);

}  // namespace orderbase::embedded::backup
