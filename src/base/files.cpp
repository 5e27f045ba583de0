#include "base/files.h"

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

namespace orderbase {

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

Result<> OutputFile::write(std::string_view text) {
  if (descriptor_ < 0) TRY(open());
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written < 0) return failure();
    text.remove_prefix(written);
  }
  return {};
}

Result<> OutputFile::finish() {
  if (temporary_.empty()) return {};
  if (::fsync(descriptor_) != 0 || std::rename(temporary_.c_str(), target_.c_str()) != 0)
    return failure();
  temporary_.clear();
  return sync_folder(absolute(target_).parent_path());
}

Result<> OutputFile::open() {
  namespace fs = std::filesystem;
  constexpr mode_t kUsualMode = 0666;
  std::error_code missing;
  const fs::file_status present = fs::status(path_, missing);
  if (is_standard_output()) {
    descriptor_ = ::dup(STDOUT_FILENO);
  } else if (exists(present) && !is_regular_file(present)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
  } else {
    target_ = exists(present) ? fs::canonical(path_, missing) : fs::path(path_);
    temporary_ = fmt::format("{}.{}.partial", target_.string(), getpid());
    const mode_t mode = exists(present) ? static_cast<mode_t>(present.permissions()) : kUsualMode;
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  }
  return descriptor_ >= 0 ? Result<>() : failure();
}

Error OutputFile::failure() const {
  return {ErrorCode::kUnavailable,
          fmt::format("cannot write {}: {}", is_standard_output() ? "the output" : path_,
                      std::generic_category().message(errno))};
}

Result<> sync_folder(const std::filesystem::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int code = descriptor < 0 || ::fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) ::close(descriptor);
  // Some folders are writable but not readable, and some file systems cannot sync a folder.
  if (code == 0 || code == EACCES || code == EINVAL) return {};
  return Error{ErrorCode::kUnavailable, fmt::format("cannot sync {}: {}", folder.string(),
                                                    std::generic_category().message(code))};
}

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
