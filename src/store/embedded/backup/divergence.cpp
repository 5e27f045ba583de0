#include "store/embedded/backup/divergence.h"

#include <algorithm>
#include <chrono>

#include <fmt/core.h>

#include "base/log.h"
#include "kv/commit_log.h"
#include "kv/failures.h"
#include "kv/local_writer.h"
#include "store/embedded/backup/backup.h"
#include "store/embedded/folder/replica_state.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded::backup {
namespace {

Timestamp time_since_last_entry(const ReplicaState& state, Timestamp now) {
  // Without an entry the time is unknown, and all the time since 1970 would use up too many ids.
  constexpr std::chrono::milliseconds kAssumed = std::chrono::years(1);
  return state.last.position > 0 ? now - state.last.at : kAssumed.count();
}

Error still_on_its_log(const std::filesystem::path& folder, const ReplicaState& state) {
  return {ErrorCode::kUnavailable,
          fmt::format("{} is one copy of a store on a log{}. Start it with --log, or give "
                      "--leave-log once to make it a separate store as it is",
                      folder.string(),
                      state.was_last ? ""
                                     : ", and may lack its latest writes, because its server was "
                                       "not the last to stop")};
}

}  // namespace

// It clears the epochs, and skips a million positions for each second, which is more than any store
// can write. The write is local, because a replica's folder takes no commit without its log.
void diverge_from_original(const Folder& folder, Timestamp elapsed, Position its_end) {
  constexpr Position kPositionsAMillisecond = 1024;
  constexpr Timestamp kClockErrorMs = 60'000;
  const auto milliseconds = static_cast<Position>(std::max<Timestamp>(elapsed, 0) + kClockErrorMs);
  LogWriter log = folder.log_writer();
  log.skip_past(std::max(log.pending().end(), its_end) + milliseconds * kPositionsAMillisecond);
  const std::unique_ptr<kv::WriteBatch> changes = log.seal();
  changes->put(folder.log_storage->state, kEpochsKey, "");
  folder.db->local().write(*changes);
}

Result<> leave_log(const Options& store, bool is_asked) {
  return kv::guarded<void>([&]() -> Result<> {
    if (!exists(store.folder / kv::kFilesFolder)) return {};
    const std::shared_ptr<kv::Database> db = TRY(kv::Database::open(kv_options(store)));
    const std::optional<ReplicaState> state = read_replica_state(*db);
    if (!state) return {};
    const bool has_not_joined = state->was_last && state->last.position == 0;
    if (!is_asked && !has_not_joined) return still_on_its_log(store.folder, *state);
    const Folder folder = TRY(Folder::open(store, db));
    if (!state->was_last) {
      // After a crash in the next steps, no log must take this folder for its copy.
      save_replica_state(*db, store.folder, {.log_id = 0, .last = state->last});
      diverge_from_original(folder, time_since_last_entry(*state, store.clock()));
    }
    drop_replica_state(*db, store.folder);
    log_warning(
        fmt::format("{} has left its log, and is now a store of its own. Do not start the log's "
                    "other servers again with their old folders",
                    store.folder.string()),
        {{"position", static_cast<std::int64_t>(state->last.position)}});
    return {};
  });
}

}  // namespace orderbase::embedded::backup
