#include "base/folder_lock.h"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <sys/file.h>

namespace orderbase {

Result<FolderLock> FolderLock::take(const std::filesystem::path& folder, std::string_view advice) {
  FolderLock lock;
  lock.file_.reset(std::fopen((folder / "lock").c_str(), "ae"));
  if (lock.file_ && flock(fileno(lock.file_.get()), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK) {
    return Error{ErrorCode::kUnavailable,
                 fmt::format("{} is in use by another orderbase process; stop that one, or {}",
                             folder.string(), advice)};
  }
  return Error{ErrorCode::kUnavailable, fmt::format("cannot lock {}: {}", folder.string(),
                                                    std::generic_category().message(errno))};
}

void FolderLock::Close::operator()(std::FILE* file) const {
  static_cast<void>(std::fclose(file));  // nothing was written to it
}

}  // namespace orderbase
