#include "base/files.h"
#include "kv/failures.h"
#include "store/embedded/backup/checkpoints.h"
#include "store/embedded/backup/download.h"
#include "store/embedded/folder/folder.h"
#include "store/embedded/folder/replica_state.h"

namespace orderbase::embedded::backup {
namespace {

Result<> download_peer(BackupSource& peer, std::uint64_t log_id, const std::filesystem::path& files,
                       const JobControl& control) {
  Download download(peer, TRY(peer.begin_backup()), control);
  const StoreImage& image = download.image();
  if (!image.log || image.log->log_id != log_id)
    return Error{ErrorCode::kUnavailable, "the server to copy from is not on this log"};
  create_directories(files);
  for (const StoreFile& file : image.files) TRY(download.fetch(file, files / file.name));
  return {};
}

Result<> replace_files(const Options& draft, const std::filesystem::path& folder) {
  {
    // This also refuses a newer format, while the old store is still there.
    const Folder copy = TRY(Folder::open(draft));
    save_replica_state(*copy.db, folder, read_replica_state(*copy.db).value());
  }
  const std::filesystem::path files = folder / kv::kFilesFolder;
  if (exists(files)) rename(files, draft.folder / "replaced");
  rename(draft.folder / kv::kFilesFolder, files);
  return sync_folder(folder);
}

}  // namespace

// What a crash leaves of the draft is removed by the next call, or when a store is next opened.
Result<> copy_from_peer(BackupSource& peer, std::uint64_t log_id, const Options& store,
                        const JobControl& control) {
  return kv::guarded<void>([&]() -> Result<> {
    TRY(create_private_folder(store.folder));
    const FolderLock lock = TRY(FolderLock::take(store.folder, "give this one another --data"));
    Options draft = store;
    draft.folder /= kCheckpointsFolder;
    draft.create_if_missing = false;
    remove_all(draft.folder);
    Result<> copied = kv::guarded<void>([&]() -> Result<> {
      TRY(download_peer(peer, log_id, draft.folder / kv::kFilesFolder, control));
      return replace_files(draft, store.folder);
    });
    remove_all(draft.folder);
    return copied;
  });
}

}  // namespace orderbase::embedded::backup
