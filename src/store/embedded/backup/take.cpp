#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/files.h"
#include "base/log.h"
#include "kv/failures.h"
#include "store/embedded/backup/checkpoints.h"
#include "store/embedded/backup/repository.h"

namespace orderbase::embedded::backup {
namespace {

// Copies the files of one image into the repository.
class Copier {
 public:
  Copier(BackupSource& source, const StoreImage& image, const Repository& repository,
         const JobControl& control)
      : source_(source),
        image_(image),
        repository_(repository),
        progress_(control, summarize(0, image).bytes) {
    for (const std::filesystem::path& file :
         std::filesystem::directory_iterator(repository.files())) {
      const std::string name = file.filename();
      stored_[name.substr(0, name.find('-'))] = name;
    }
  }

  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;
  // A failure is harmless, because the store removes an idle checkpoint by itself.
  ~Copier() { static_cast<void>(source_.end_backup(image_.id)); }

  Result<StoreImage> copy_all() {
    StoreImage copied = image_;
    for (StoreFile& file : copied.files) file.identity = TRY(find_or_fetch(file));
    return copied;
  }

  std::uint64_t copied_bytes() const { return copied_bytes_; }

 private:
  using Time = std::chrono::steady_clock;

  Result<std::string> find_or_fetch(const StoreFile& file) {
    const auto stored = stored_.find(file.identity);
    if (stored == stored_.end()) return fetch(file);
    const std::string fault = TRY(repository_.find_fault(
        {file.name, file.bytes, stored->second}, [&](std::string_view chunk) -> Result<> {
          // An empty read keeps the store from removing the checkpoint as idle.
          if (Time::now() - requested_at_ > std::chrono::minutes(1))
            TRY(request_chunk(file, file.bytes));
          return progress_.add(chunk.size());
        }));
    if (fault.empty()) return stored->second;
    log_warning(fault + ", so it is copied again");
    return fetch(file);
  }

  Result<std::string> fetch(const StoreFile& file) {
    const std::filesystem::path incoming = repository_.files() / "arriving";
    OutputFile out(incoming);
    TRY(out.write(""));
    for (std::uint64_t offset = 0; offset < file.bytes;) {
      const std::string chunk = TRY(request_chunk(file, offset));
      if (chunk.empty()) break;
      TRY(out.write(chunk));
      TRY(progress_.add(chunk.size()));
      offset += chunk.size();
    }
    TRY(out.finish());
    if (const Result<> checked = check_download(incoming, file); !checked) {
      remove(incoming);
      return Error{ErrorCode::kUnavailable,
                   fmt::format("the store's file {} is damaged, so no backup was made: {}",
                               file.name, checked.error().message)};
    }
    copied_bytes_ += file.bytes;
    return repository_.add_file(incoming, file.identity);
  }

  static Result<> check_download(const std::filesystem::path& copy, const StoreFile& file) {
    return kv::guarded<void>([&]() -> Result<> {
      if (identity_of(copy, file.name) != file.identity)
        return Error{ErrorCode::kUnavailable, "it changed on its way"};
      if (is_table_file(file.name)) kv::verify_table_file(copy);
      return {};
    });
  }

  Result<std::string> request_chunk(const StoreFile& file, std::uint64_t offset) {
    requested_at_ = Time::now();
    return source_.read_backup(image_.id, file.name, offset);
  }

  BackupSource& source_;
  const StoreImage& image_;
  const Repository& repository_;
  ProgressMeter progress_;
  std::map<std::string, std::string> stored_;  // file names in the repository, by identity
  Time::time_point requested_at_ = Time::now();
  std::uint64_t copied_bytes_ = 0;
};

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
    const StoreImage image = TRY(source.begin_backup());
    Copier copier(source, image, repository, control);
    for (const std::uint64_t number : earlier) {
      const Result<StoreImage> known = repository.read(number);
      if (!known && known.error().code == ErrorCode::kUnsupported) return known.error();
      // This catches the empty store that a server creates when its disk is not mounted.
      if (known && known->store != image.store) {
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
    return taken;
  });
}

}  // namespace orderbase::embedded::backup
