#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "store/embedded/backup/backup.h"

namespace orderbase::embedded::backup {

Result<> check_not_stopped(const std::stop_token& stop);

// Reports the bytes done to a JobControl.
class ProgressMeter {
 public:
  ProgressMeter(JobControl control, std::uint64_t total_bytes)
      : control_(std::move(control)), total_bytes_(total_bytes) {}

  // Fails once a stop is requested.
  Result<> add(std::uint64_t bytes);

 private:
  JobControl control_;
  std::uint64_t total_bytes_;
  std::uint64_t done_bytes_ = 0;
};

// A folder of backups, laid out as docs/storage.md describes. In its images, a file's identity is
// its name in files(). Disk failures may be thrown.
class Repository {
 public:
  using ChunkSink = std::function<Result<>(std::string_view)>;

  static Result<Repository> open(const std::filesystem::path& folder);
  static Result<Repository> open_or_create(const std::filesystem::path& folder);

  std::filesystem::path files() const { return folder_ / "files"; }
  std::vector<std::uint64_t> numbers() const;  // ascending

  // Fails with kUnsupported if the manifest is in a newer format.
  Result<StoreImage> read(std::uint64_t number) const;
  Result<> write(std::uint64_t number, const StoreImage& image) const;
  void remove(std::uint64_t number) const;

  // Renames a downloaded file to its final name, which includes the hash of its content.
  Result<std::string> add_file(const std::filesystem::path& downloaded,
                               std::string_view identity) const;
  // Describes what is wrong with the file, or returns an empty string. With `take`, it also reads
  // the whole file and checks its hash.
  Result<std::string> find_fault(const StoreFile& file, const ChunkSink& take = {}) const;

 private:
  explicit Repository(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path manifest(std::uint64_t number) const;

  std::filesystem::path folder_;
};

BackupInfo summarize(std::uint64_t number, const StoreImage& image);
// A folder with only lost+found counts as empty, as on a newly formatted disk.
bool is_empty_or_missing(const std::filesystem::path& folder);
// Durably creates a folder that only its owner can use. Missing parents get the usual permissions.
Result<> create_private_folder(const std::filesystem::path& folder);

}  // namespace orderbase::embedded::backup
