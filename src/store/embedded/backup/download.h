#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

#include "store/backup_source.h"
#include "store/embedded/backup/repository.h"

namespace orderbase::embedded::backup {

// Reads the files of an image that `source` has begun, and ends that image. Disk failures may be
// thrown.
class Download {
 public:
  Download(BackupSource& source, StoreImage image, const JobControl& control);
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download();

  const StoreImage& image() const { return image_; }

  // Writes the file durably, and checks it. After an error there is no new file at `target`.
  Result<> fetch(const StoreFile& file, const std::filesystem::path& target);
  // Counts a part of a file that the caller has already, and keeps the image from expiring.
  Result<> skip(const StoreFile& file, std::uint64_t bytes);

 private:
  using Time = std::chrono::steady_clock;

  Result<std::string> request_chunk(const StoreFile& file, std::uint64_t offset);

  BackupSource& source_;
  StoreImage image_;
  ProgressMeter progress_;
  Time::time_point requested_at_ = Time::now();
};

}  // namespace orderbase::embedded::backup
