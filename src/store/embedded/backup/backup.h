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
// which share the files that they have in common.
//
// These functions block the calling thread. A crash loses only the backup or restore in progress,
// because each appears in one step once all its files are on the disk.
namespace orderbase::embedded::backup {

struct BackupInfo {
  std::uint64_t number = 0;
  Timestamp at = 0;  // it has every write that was acknowledged by then
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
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

}  // namespace orderbase::embedded::backup
