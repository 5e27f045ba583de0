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
#include "store/embedded/open.h"

// A folder of numbered backups of an embedded store, which share the files that they have in
// common. Each is whole by itself, and appears only once all of it is on the disk.
namespace orderbase::embedded::backup {

struct Summary {
  std::uint64_t number = 0;
  Timestamp at = 0;  // it has every write that was acknowledged by then
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
};

struct Oversight {
  std::stop_token stop;
  std::function<void(std::uint64_t done_bytes, std::uint64_t total_bytes)> on_progress;
};

struct Taken {
  Summary summary;
  std::uint64_t copied_bytes = 0;
  std::uint64_t removed_backups = 0;
};

// Copies what the folder lacks, or has damaged, and then removes all but the latest `keep`.
Result<Taken> take(BackupSource& source, const std::filesystem::path& folder,
                   std::optional<std::size_t> keep, const Oversight& oversight = {});

struct Listed {
  Summary summary;
  std::vector<std::string> faults;  // none, if it can be restored
};

enum class Scrutiny : std::uint8_t { kSizes, kContent };

// Oldest first.
Result<std::vector<Listed>> list(const std::filesystem::path& folder, Scrutiny scrutiny,
                                 const Oversight& oversight = {});

// Makes a store in `store.folder`, which must be empty or missing, from that backup or else the
// latest. Its feed knows no earlier cursor, and it repeats no id that was given out since.
Result<Summary> restore(const std::filesystem::path& folder, std::optional<std::uint64_t> number,
                        const Options& store, const Oversight& oversight = {});

}  // namespace orderbase::embedded::backup
