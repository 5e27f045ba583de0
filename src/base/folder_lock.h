#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

#include "base/result.h"

namespace orderbase {

// Sole use of a folder, until it is destroyed or the process ends. RocksDB has a lock too, but
// touches the holder's files before it finds it taken, and SQLite would share its file.
class FolderLock {
 public:
  // If it is taken, the error says to stop the other process, or else what `advice` says.
  static Result<FolderLock> take(const std::filesystem::path& folder, std::string_view advice);

 private:
  struct Close {
    void operator()(std::FILE* file) const;
  };

  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace orderbase
