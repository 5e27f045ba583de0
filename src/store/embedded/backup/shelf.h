#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "store/embedded/backup/backup.h"

namespace orderbase::embedded::backup {

// Counts the bytes of long work for its overseer.
class Progress {
 public:
  Progress(Oversight oversight, std::uint64_t total_bytes)
      : oversight_(std::move(oversight)), total_bytes_(total_bytes) {}

  // Fails once it is asked to stop.
  Result<> add(std::uint64_t bytes);

 private:
  Oversight oversight_;
  std::uint64_t total_bytes_;
  std::uint64_t done_bytes_ = 0;
};

// The layout of a folder of backups, which docs/storage.md describes. In the images here, a file's
// identity is its name on the shelf. Failures of the disk may be thrown.
class Shelf {
 public:
  using TakePiece = std::function<Result<>(std::string_view)>;

  static Result<Shelf> open(const std::filesystem::path& folder);
  static Result<Shelf> open_or_create(const std::filesystem::path& folder);

  std::filesystem::path files() const { return folder_ / "files"; }
  std::vector<std::uint64_t> numbers() const;  // rising

  // kUnsupported if it is in a newer format.
  Result<StoreImage> read(std::uint64_t number) const;
  Result<> write(std::uint64_t number, const StoreImage& image) const;
  void remove(std::uint64_t number) const;

  // Gives a file its name, which holds the hash of its content.
  Result<std::string> admit(const std::filesystem::path& arrived, std::string_view identity) const;
  // What is wrong with the file, or nothing. Given `take`, it reads all of it.
  Result<std::string> find_fault(const StoreFile& file, const TakePiece& take = {}) const;

 private:
  explicit Shelf(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path manifest(std::uint64_t number) const;

  std::filesystem::path folder_;
};

Summary summarize(std::uint64_t number, const StoreImage& image);
// A disk that was just formatted counts as empty.
bool is_empty_or_missing(const std::filesystem::path& folder);
// Durably, and for its owner alone. Missing folders above it get the usual permissions.
Result<> create_private_folder(const std::filesystem::path& folder);

}  // namespace orderbase::embedded::backup
