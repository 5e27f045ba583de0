#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "base/files.h"
#include "base/log.h"
#include "kv/failures.h"
#include "store/embedded/backup/divergence.h"
#include "store/embedded/backup/later_erasures.h"
#include "store/embedded/backup/log_replay.h"
#include "store/embedded/backup/repository.h"
#include "store/embedded/folder/folder.h"
#include "store/embedded/folder/replica_state.h"
#include "store/embedded/replica/local_copy.h"

namespace orderbase::embedded::backup {
namespace {

constexpr std::string_view kUntilFlag = "--until";

struct ChosenBackup {
  BackupInfo summary;
  StoreImage image;
};

// Returns backup `number`, or the latest one that was begun by that time.
Result<ChosenBackup> choose_backup(const std::filesystem::path& folder,
                                   std::optional<std::uint64_t> number, Timestamp begun_by) {
  const Repository repository = TRY(Repository::open(folder));
  std::vector<std::uint64_t> numbers = repository.numbers();
  if (numbers.empty())
    return Error{ErrorCode::kNotFound, "no backup has been finished in " + folder.string()};
  if (number) numbers = {*number};
  for (;; numbers.pop_back()) {
    const StoreImage image = TRY(repository.read(numbers.back()));
    if (image.at <= begun_by) return ChosenBackup{summarize(numbers.back(), image), image};
    if (numbers.size() > 1) continue;
    return invalid_parameter(
        kUntilFlag, fmt::format("is too early for {}backup {}, which was begun at {}",
                                number ? "" : "every backup. The oldest is ", numbers.back(),
                                format_time(image.at)));
  }
}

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

// Copies the backup into a draft, which `finish` can change. One rename then moves its files into
// place, so an interrupted restore leaves no store.
Result<> build_store(const std::filesystem::path& folder, const StoreImage& image,
                     const Options& store, const JobControl& control,
                     const std::function<Result<>(const Options& draft)>& finish) {
  const Error taken{ErrorCode::kUnavailable,
                    store.folder.string() + " is not empty; restore into a new or empty folder"};
  if (!is_empty_or_missing(store.folder)) return taken;
  TRY(create_private_folder(store.folder));
  Options draft = store;
  draft.folder /= kv::kRestoringFolder;
  draft.create_if_missing = false;
  if (!create_directory(draft.folder)) return taken;
  Result<> built = kv::guarded<void>([&]() -> Result<> {
    const std::filesystem::path files = draft.folder / kv::kFilesFolder;
    create_directory(files);
    TRY(copy_out(TRY(Repository::open(folder)), image, files, control));
    TRY(finish(draft));
    rename(files, store.folder / kv::kFilesFolder);
    return sync_folder(store.folder);
  });
  remove_all(draft.folder);
  return built;
}

// Returns how many commits it applied.
Result<std::uint64_t> replay_into(const Folder& folder, const Options& options,
                                  const LogReplay& replay, Timestamp until = kLatestTime) {
  const std::unique_ptr<replication::Copy> copy = TRY(open_copy(options, folder.db));
  // A backup also has the commits that were made while it began.
  if (TRY(copy->last()).at > until)
    return invalid_parameter(kUntilFlag, "is before the last commit in that backup");
  const std::uint64_t commits = TRY(replay.apply_to(*copy, until));
  folder.log_storage->dictionaries.load_new(*folder.db);
  return commits;
}

void note_last_entry(const Folder& folder, ReplayResult& result) {
  const replication::EntryHead last = read_replica_state(*folder.db).value().last;
  result.at = std::max(last.at, result.backup.at);
  result.position = last.position;
}

Result<> replay_to_end(const Options& draft, const Options& store, const LogReplay& replay,
                       ReplayResult& result) {
  const Folder folder = TRY(Folder::open(draft));
  result.replayed_commits = TRY(replay_into(folder, draft, replay));
  note_last_entry(folder, result);
  folder.db->flush();
  save_replica_state(*folder.db, store.folder, read_replica_state(*folder.db).value());
  return {};
}

// The later commits are replayed into a checkpoint of the draft, to find what must not be undone.
Result<> replay_until(Options draft, const LogReplay& replay, Timestamp until,
                      const std::stop_token& stop, ReplayResult& result) {
  draft.memory_bytes /= 2;
  const Folder past = TRY(Folder::open(draft));
  result.replayed_commits = TRY(replay_into(past, draft, replay, until));
  note_last_entry(past, result);

  Options scratch = draft;
  scratch.folder /= "present";
  create_directory(scratch.folder);
  past.db->checkpoint(scratch.folder / kv::kFilesFolder);
  const Folder present = TRY(Folder::open(scratch));
  result.left_out_commits = TRY(replay_into(present, scratch, replay));

  // Whatever else must outlast going back, such as a revocation, is copied from `present` here.
  const Position fork = stored_log_end(*past.db);
  result.erased_orders = TRY(apply_later_erasures(past, present, fork, stop));

  diverge_from_original(past, draft.clock() - result.at, stored_log_end(*present.db));
  drop_replica_state(*past.db, draft.folder);
  return {};
}

}  // namespace

Result<BackupInfo> restore(const std::filesystem::path& folder, std::optional<std::uint64_t> number,
                           const Options& store, const JobControl& control) {
  return kv::guarded<BackupInfo>([&]() -> Result<BackupInfo> {
    const ChosenBackup chosen = TRY(choose_backup(folder, number, kLatestTime));
    TRY(build_store(folder, chosen.image, store, control, [&](const Options& draft) -> Result<> {
      const Folder restored = TRY(Folder::open(draft));
      diverge_from_original(restored, store.clock() - chosen.image.at);
      if (chosen.image.log) drop_replica_state(*restored.db, draft.folder);
      return {};
    }));
    return chosen.summary;
  });
}

Result<ReplayResult> restore_and_replay(const std::filesystem::path& folder,
                                        std::optional<std::uint64_t> number,
                                        replication::SharedLog& log, std::optional<Timestamp> until,
                                        const Options& store, const JobControl& control) {
  if (until && *until > store.clock())
    return invalid_parameter(kUntilFlag, "is in the future; leave it out to get every write");
  return kv::guarded<ReplayResult>([&]() -> Result<ReplayResult> {
    for (Timestamp begun_by = until.value_or(kLatestTime);;) {
      const ChosenBackup chosen = TRY(choose_backup(folder, number, begun_by));
      const LogReplay replay = TRY(LogReplay::begin(log, control));
      TRY(replay.check_follows(chosen.summary));
      ReplayResult result{.backup = chosen.summary};
      const Result<> built =
          build_store(folder, chosen.image, store, control, [&](const Options& draft) {
            return until ? replay_until(draft, replay, *until, control.stop, result)
                         : replay_to_end(draft, store, replay, result);
          });
      if (built) return result;
      if (number || built.error().param != kUntilFlag) return built.error();
      log_info(fmt::format("backup {} has a commit from after that time", chosen.summary.number));
      begun_by = chosen.image.at - 1;
    }
  });
}

}  // namespace orderbase::embedded::backup
