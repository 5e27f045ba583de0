#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/folder_lock.h"
#include "base/log.h"
#include "base/output_file.h"
#include "kv/failures.h"
#include "store/embedded/backup/shelf.h"
#include "store/embedded/checkpoints.h"

namespace orderbase::embedded::backup {
namespace {

// Brings the files of one image onto the shelf.
class Copier {
 public:
  Copier(BackupSource& source, const StoreImage& image, const Shelf& shelf,
         const Oversight& oversight)
      : source_(source),
        image_(image),
        shelf_(shelf),
        progress_(oversight, summarize(0, image).bytes) {
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(shelf.files())) {
      const std::string name = file.filename();
      shelved_[name.substr(0, name.find('-'))] = name;
    }
  }

  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;
  // A store that cannot be told lets go of the image by itself.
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
    const auto shelved = shelved_.find(file.identity);
    if (shelved == shelved_.end()) return fetch(file);
    const std::string fault = TRY(shelf_.find_fault(
        {file.name, file.bytes, shelved->second}, [&](std::string_view piece) -> Result<> {
          // The store gives up on a backup that is silent.
          if (Time::now() - asked_at_ > std::chrono::minutes(1)) TRY(ask(file, file.bytes));
          return progress_.add(piece.size());
        }));
    if (fault.empty()) return shelved->second;
    log_warning(fault + ", so it is copied again");
    return fetch(file);
  }

  Result<std::string> fetch(const StoreFile& file) {
    const std::filesystem::path arriving = shelf_.files() / "arriving";
    OutputFile out(arriving);
    TRY(out.write(""));
    for (std::uint64_t offset = 0; offset < file.bytes;) {
      const std::string piece = TRY(ask(file, offset));
      if (piece.empty()) break;
      TRY(out.write(piece));
      TRY(progress_.add(piece.size()));
      offset += piece.size();
    }
    TRY(out.finish());
    if (const Result<> sound = check_arrived(arriving, file); !sound) {
      remove(arriving);
      return Error{ErrorCode::kUnavailable,
                   fmt::format("the store's file {} is damaged, so no backup was made: {}",
                               file.name, sound.error().message)};
    }
    copied_bytes_ += file.bytes;
    return shelf_.admit(arriving, file.identity);
  }

  static Result<> check_arrived(const std::filesystem::path& copy, const StoreFile& file) {
    return kv::guarded<void>([&]() -> Result<> {
      if (identity_of(copy, file.name) != file.identity)
        return Error{ErrorCode::kUnavailable, "it changed on its way"};
      if (is_table_file(file.name)) kv::verify_table_file(copy);
      return {};
    });
  }

  Result<std::string> ask(const StoreFile& file, std::uint64_t offset) {
    asked_at_ = Time::now();
    return source_.read_backup(image_.id, file.name, offset);
  }

  BackupSource& source_;
  const StoreImage& image_;
  const Shelf& shelf_;
  Progress progress_;
  std::map<std::string, std::string> shelved_;  // names by identity
  Time::time_point asked_at_ = Time::now();
  std::uint64_t copied_bytes_ = 0;
};

// Also removes what a backup that was cut short has left. If a manifest cannot be read, any file
// may be one of its own, and all stay.
void remove_unused_files(const Shelf& shelf) {
  std::set<std::string> used;
  for (const std::uint64_t number : shelf.numbers()) {
    const Result<StoreImage> image = shelf.read(number);
    if (!image)
      return log_warning(image.error().message + "; no file is removed while it is there");
    for (const StoreFile& file : image->files) used.insert(file.identity);
  }
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(shelf.files()))
    if (!used.contains(file.filename())) remove(file);
}

}  // namespace

Result<Taken> take(BackupSource& source, const std::filesystem::path& folder,
                   std::optional<std::size_t> keep, const Oversight& oversight) {
  return kv::guarded<Taken>([&]() -> Result<Taken> {
    const Shelf shelf = TRY(Shelf::open_or_create(folder));
    const FolderLock lock = TRY(FolderLock::take(folder, "wait for its backup to end"));
    const std::vector<std::uint64_t> earlier = shelf.numbers();
    const StoreImage image = TRY(source.begin_backup());
    Copier copier(source, image, shelf, oversight);
    for (const std::uint64_t number : earlier) {
      const Result<StoreImage> known = shelf.read(number);
      if (!known && known.error().code == ErrorCode::kUnsupported) return known.error();
      // Such as the empty one that a server makes when its disk was not mounted.
      if (known && known->store != image.store) {
        return Error{ErrorCode::kUnavailable,
                     folder.string() + " holds the backups of another store; use a new folder"};
      }
    }
    const StoreImage copied = TRY(copier.copy_all());
    const std::uint64_t number = earlier.empty() ? 1 : earlier.back() + 1;
    TRY(shelf.write(number, copied));

    Taken taken{summarize(number, copied), copier.copied_bytes()};
    while (keep && earlier.size() - taken.removed_backups >= *keep)
      shelf.remove(earlier.at(taken.removed_backups++));
    TRY(sync_folder(folder));  // or a manifest could come back without its files
    remove_unused_files(shelf);
    return taken;
  });
}

}  // namespace orderbase::embedded::backup
