#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/files.h"
#include "base/log.h"
#include "kv/failures.h"
#include "store/embedded/backup/download.h"
#include "store/embedded/backup/repository.h"

namespace orderbase::embedded::backup {
namespace {

// Copies the files of one image into the repository.
class Copier {
 public:
  Copier(Download& download, const Repository& repository)
      : download_(download), repository_(repository) {
    for (const std::filesystem::path& file :
         std::filesystem::directory_iterator(repository.files())) {
      const std::string name = file.filename();
      stored_[name.substr(0, name.find('-'))] = name;
    }
  }

  Result<StoreImage> copy_all() {
    StoreImage copied = download_.image();
    for (StoreFile& file : copied.files) file.identity = TRY(find_or_fetch(file));
    return copied;
  }

  std::uint64_t copied_bytes() const { return copied_bytes_; }

 private:
  Result<std::string> find_or_fetch(const StoreFile& file) {
    const auto stored = stored_.find(file.identity);
    if (stored == stored_.end()) return fetch(file);
    const std::string fault = TRY(repository_.find_fault(
        {file.name, file.bytes, stored->second},
        [&](std::string_view chunk) { return download_.skip(file, chunk.size()); }));
    if (fault.empty()) return stored->second;
    log_warning(fault + ", so it is copied again");
    return fetch(file);
  }

  Result<std::string> fetch(const StoreFile& file) {
    const std::filesystem::path incoming = repository_.files() / "arriving";
    TRY(download_.fetch(file, incoming));
    copied_bytes_ += file.bytes;
    return repository_.add_file(incoming, file.identity);
  }

  Download& download_;
  const Repository& repository_;
  std::map<std::string, std::string> stored_;  // file names in the repository, by identity
  std::uint64_t copied_bytes_ = 0;
};

BackupInfo backup_to_trim_behind(const Repository& repository, const BackupInfo& latest) {
  BackupInfo chosen = latest;
  for (const std::uint64_t number : repository.numbers()) {
    const Result<StoreImage> image = repository.read(number);
    if (number < latest.number && image && image->log && image->log->log_id == latest.log->log_id)
      chosen = summarize(number, *image);
  }
  return chosen;
}

// This also removes what an interrupted backup left. If a manifest is unreadable, nothing is
// removed, because that backup might need any file.
void remove_unused_files(const Repository& repository) {
  std::set<std::string> used;
  for (const std::uint64_t number : repository.numbers()) {
    const Result<StoreImage> image = repository.read(number);
    if (!image)
      return log_warning(image.error().message + "; no file is removed while it is there");
    for (const StoreFile& file : image->files) used.insert(file.identity);
  }
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(repository.files()))
    if (!used.contains(file.filename())) remove(file);
}

}  // namespace

Result<TakeResult> take(BackupSource& source, const std::filesystem::path& folder,
                        std::optional<std::size_t> keep, const JobControl& control) {
  return kv::guarded<TakeResult>([&]() -> Result<TakeResult> {
    const Repository repository = TRY(Repository::open_or_create(folder));
    const FolderLock lock = TRY(FolderLock::take(folder, "wait for its backup to end"));
    const std::vector<std::uint64_t> earlier = repository.numbers();
    Download download(source, TRY(source.begin_backup()), control);
    Copier copier(download, repository);
    for (const std::uint64_t number : earlier) {
      const Result<StoreImage> known = repository.read(number);
      if (!known && known.error().code == ErrorCode::kUnsupported) return known.error();
      // This catches the empty store that a server creates when its disk is not mounted.
      if (known && known->store != download.image().store) {
        return Error{ErrorCode::kUnavailable,
                     folder.string() + " holds the backups of another store; use a new folder"};
      }
    }
    const StoreImage copied = TRY(copier.copy_all());
    const std::uint64_t number = earlier.empty() ? 1 : earlier.back() + 1;
    TRY(repository.write(number, copied));

    TakeResult taken{summarize(number, copied), copier.copied_bytes()};
    while (keep && earlier.size() - taken.removed_backups >= *keep)
      repository.remove(earlier.at(taken.removed_backups++));
    TRY(sync_folder(folder));  // or a crash could bring back a manifest without its files
    remove_unused_files(repository);
    if (copied.log) taken.trim_behind = backup_to_trim_behind(repository, taken.summary);
    return taken;
  });
}

}  // namespace orderbase::embedded::backup
