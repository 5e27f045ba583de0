#include <algorithm>

#include <fmt/core.h>

#include "base/output_file.h"
#include "kv/failures.h"
#include "store/embedded/backup/shelf.h"
#include "store/embedded/folder.h"
#include "store/embedded/identity.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded::backup {
namespace {

Result<> copy_out(const Shelf& shelf, const StoreImage& image, const std::filesystem::path& files,
                  const Oversight& oversight) {
  Progress progress(oversight, summarize(0, image).bytes);
  for (const StoreFile& file : image.files) {
    OutputFile out(files / file.name);
    TRY(out.write(""));
    const std::string fault = TRY(shelf.find_fault(file, [&](std::string_view piece) -> Result<> {
      TRY(out.write(piece));
      return progress.add(piece.size());
    }));
    if (!fault.empty()) {
      return Error{ErrorCode::kUnavailable,
                   fault + "; `orderbase backup --check` tells which backups are whole"};
    }
    TRY(out.finish());
  }
  return {};
}

// The lost store went on after the backup, and others hold its cursors and its ids. No store writes
// a million versions a second, so the ids start past any that it can have reached.
Result<> part_from_the_original(const Options& options, Timestamp backed_up_at) {
  constexpr Position kPositionsAMillisecond = 1024;
  constexpr Timestamp kClockErrorMs = 60'000;
  const Folder folder = TRY(Folder::open(options, TRY(open_database(options))));
  write_state(*folder.db, kEpochsKey, "");
  LogWriter log = folder.log_writer();
  const Timestamp elapsed = std::max<Timestamp>(options.clock() - backed_up_at, 0) + kClockErrorMs;
  log.skip_past(log.pending().end() + static_cast<Position>(elapsed) * kPositionsAMillisecond);
  folder.db->commit(*log.seal());
  return {};
}

// The files take their place in one step, so a restore that is cut short leaves no store.
Result<> build(const Shelf& shelf, const StoreImage& image, const Options& store,
               const Oversight& oversight) {
  Options draft = store;
  draft.folder /= kv::kRestoringFolder;
  draft.create_if_missing = false;
  const std::filesystem::path files = draft.folder / kv::kFilesFolder;
  create_directory(files);
  TRY(copy_out(shelf, image, files, oversight));
  TRY(part_from_the_original(draft, image.at));
  rename(files, store.folder / kv::kFilesFolder);
  return sync_folder(store.folder);
}

}  // namespace

Result<Summary> restore(const std::filesystem::path& folder, std::optional<std::uint64_t> number,
                        const Options& store, const Oversight& oversight) {
  return kv::guarded<Summary>([&]() -> Result<Summary> {
    const Shelf shelf = TRY(Shelf::open(folder));
    const std::vector<std::uint64_t> numbers = shelf.numbers();
    if (numbers.empty())
      return Error{ErrorCode::kNotFound, "no backup has been finished in " + folder.string()};
    const std::uint64_t chosen = number.value_or(numbers.back());
    const StoreImage image = TRY(shelf.read(chosen));

    const Error taken{ErrorCode::kUnavailable,
                      store.folder.string() + " is not empty; restore into a new or empty folder"};
    if (!is_empty_or_missing(store.folder)) return taken;
    TRY(create_private_folder(store.folder));
    const std::filesystem::path draft = store.folder / kv::kRestoringFolder;
    if (!create_directory(draft)) return taken;
    const Result<> built = kv::guarded<void>([&] { return build(shelf, image, store, oversight); });
    remove_all(draft);
    if (!built) return built.error();
    return summarize(chosen, image);
  });
}

}  // namespace orderbase::embedded::backup
