#include <algorithm>

#include <fmt/core.h>

#include "base/files.h"
#include "kv/commit_log.h"
#include "kv/failures.h"
#include "store/embedded/backup/repository.h"
#include "store/embedded/folder/folder.h"
#include "store/embedded/folder/identity.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded::backup {
namespace {

Result<> copy_out(const Repository& repository, const StoreImage& image,
                  const std::filesystem::path& files, const JobControl& control) {
  ProgressMeter progress(control, summarize(0, image).bytes);
  for (const StoreFile& file : image.files) {
    OutputFile out(files / file.name);
    TRY(out.write(""));
    const std::string fault =
        TRY(repository.find_fault(file, [&](std::string_view chunk) -> Result<> {
          TRY(out.write(chunk));
          return progress.add(chunk.size());
        }));
    if (!fault.empty()) {
      return Error{ErrorCode::kUnavailable,
                   fault + "; `orderbase backup --check` tells which backups are whole"};
    }
    TRY(out.finish());
  }
  return {};
}

// The original store kept running after the backup, and clients hold its later cursors and ids. So
// this clears the epochs, and skips a million positions for each second since the backup, which is
// more than any store can write.
Result<> diverge_from_original(const Options& options, Timestamp backed_up_at) {
  constexpr Position kPositionsAMillisecond = 1024;
  constexpr Timestamp kClockErrorMs = 60'000;
  const Folder folder = TRY(Folder::open(options));
  commit_state(*folder.db, kEpochsKey, "");
  LogWriter log = folder.log_writer();
  const Timestamp elapsed = std::max<Timestamp>(options.clock() - backed_up_at, 0) + kClockErrorMs;
  log.skip_past(log.pending().end() + static_cast<Position>(elapsed) * kPositionsAMillisecond);
  folder.db->commit_log().commit(*log.seal());
  return {};
}

// The files are moved into place by one rename, so an interrupted restore leaves no store.
Result<> build(const Repository& repository, const StoreImage& image, const Options& store,
               const JobControl& control) {
  Options draft = store;
  draft.folder /= kv::kRestoringFolder;
  draft.create_if_missing = false;
  const std::filesystem::path files = draft.folder / kv::kFilesFolder;
  create_directory(files);
  TRY(copy_out(repository, image, files, control));
  TRY(diverge_from_original(draft, image.at));
  rename(files, store.folder / kv::kFilesFolder);
  return sync_folder(store.folder);
}

}  // namespace

Result<BackupInfo> restore(const std::filesystem::path& folder, std::optional<std::uint64_t> number,
                           const Options& store, const JobControl& control) {
  return kv::guarded<BackupInfo>([&]() -> Result<BackupInfo> {
    const Repository repository = TRY(Repository::open(folder));
    const std::vector<std::uint64_t> numbers = repository.numbers();
    if (numbers.empty())
      return Error{ErrorCode::kNotFound, "no backup has been finished in " + folder.string()};
    const std::uint64_t chosen = number.value_or(numbers.back());
    const StoreImage image = TRY(repository.read(chosen));

    const Error taken{ErrorCode::kUnavailable,
                      store.folder.string() + " is not empty; restore into a new or empty folder"};
    if (!is_empty_or_missing(store.folder)) return taken;
    TRY(create_private_folder(store.folder));
    const std::filesystem::path draft = store.folder / kv::kRestoringFolder;
    if (!create_directory(draft)) return taken;
    const Result<> built =
        kv::guarded<void>([&] { return build(repository, image, store, control); });
    remove_all(draft);
    if (!built) return built.error();
    return summarize(chosen, image);
  });
}

}  // namespace orderbase::embedded::backup
