#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace orderbase {

// A file that is written under a temporary name and renamed by finish(). A failure leaves no
// partial file, and keeps the previous one. "-" is standard output.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  bool is_standard_output() const { return path_ == "-"; }

  Result<> write(std::string_view text);
  Result<> finish();

 private:
  Result<> open();
  Error failure() const;

  std::string path_;
  std::filesystem::path target_;     // the path with symbolic links resolved
  std::filesystem::path temporary_;  // empty for a pipe or a device, which is written directly
  int descriptor_ = -1;
};

// Makes the names in a folder survive a power cut.
Result<> sync_folder(const std::filesystem::path& folder);

// An exclusive lock on a folder, held until it is destroyed or the process ends. RocksDB's own lock
// is not enough, since it touches the holder's files before it fails, and SQLite would share its
// file.
class FolderLock {
 public:
  // If another process holds the lock, the error says to stop that one or to follow `advice`.
  static Result<FolderLock> take(const std::filesystem::path& folder, std::string_view advice);

 private:
  struct Close {
    void operator()(std::FILE* file) const;
  };

  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace orderbase
