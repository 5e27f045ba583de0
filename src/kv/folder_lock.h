#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

#include "base/result.h"

namespace orderbase::kv {

// Sole use of a folder, until it is destroyed or the process ends. RocksDB has a lock too, but
// touches the holder's files before it finds it taken.
class FolderLock {
 public:
  static Result<FolderLock> take(const std::filesystem::path& folder);

 private:
  struct Close {
    void operator()(std::FILE* file) const;
  };

  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace orderbase::kv
