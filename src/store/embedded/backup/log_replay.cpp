#include "store/embedded/backup/log_replay.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/threads.h"
#include "store/embedded/backup/repository.h"

namespace orderbase::embedded::backup {

Result<LogReplay> LogReplay::begin(replication::SharedLog& log, const JobControl& control) {
  if (!TRY(log.identity()))
    return Error{ErrorCode::kNotFound, "there is no log at " + log.address()};
  replication::LogState state = TRY(log.inspect());
  return LogReplay(log, std::move(state), control);
}

LogReplay::LogReplay(replication::SharedLog& log, replication::LogState state, JobControl control)
    : log_(&log), state_(std::move(state)), control_(std::move(control)) {}

Result<> LogReplay::check_follows(const BackupInfo& backup) const {
  const auto refusal = [&](std::string_view cause) {
    return Error{ErrorCode::kUnavailable,
                 fmt::format("the log at {} cannot be replayed on backup {}, {}. Choose another "
                             "with --backup, or restore this one without --log",
                             log_->address(), backup.number, cause)};
  };
  if (!backup.log) return refusal("which was made while its store was on no log");
  if (backup.log->log_id != state_.id)
    return refusal("which is of another store, or of this store on another log");
  if (state_.first > backup.log->position + 1)
    return refusal("because the log has been trimmed past it");
  if (state_.last.position < backup.log->position) return lacks_commit(backup.log->position);
  return {};
}

Result<std::uint64_t> LogReplay::apply_to(replication::Copy& copy, Timestamp until) const {
  const replication::EntryHead& end = state_.last;
  replication::EntryHead last = TRY(copy.last());
  ProgressMeter progress(control_, end.total_bytes - std::min(last.total_bytes, end.total_bytes));
  std::uint64_t commits = 0;
  while (last.position < end.position) {
    const std::vector<replication::Entry> entries = TRY(read_after(last));
    const std::uint64_t bytes_before = last.total_bytes;
    auto next = entries.begin();
    for (; next != entries.end() && last.position < end.position; ++next) {
      if (!next->head.follows(last)) return lacks_commit(last.position);
      if (next->head.at > until) break;
      last = next->head;
      commits += last.is_fence() ? 0 : 1;
    }
    if (next == entries.begin()) return commits;
    TRY(copy.check_healthy());
    TRY(copy.apply({entries.begin(), next}));
    TRY(progress.add(last.total_bytes - bytes_before));
  }
  if (last != end) return lacks_commit(last.position);
  return commits;
}

// A replay can take long, and should not fail because the database was briefly away.
Result<std::vector<replication::Entry>> LogReplay::read_after(
    const replication::EntryHead& last) const {
  constexpr std::size_t kReplayBytes = std::size_t{4} << 20;
  constexpr int kAttempts = 10;
  for (int attempt = 1;; ++attempt) {
    Result<std::vector<replication::Entry>> entries = log_->read(last.position + 1, kReplayBytes);
    if (entries && entries->empty()) {
      return Error{ErrorCode::kUnavailable,
                   fmt::format("the log at {} no longer has position {}, as when a new backup has "
                               "trimmed it; run the restore again",
                               log_->address(), last.position + 1)};
    }
    if (entries || attempt == kAttempts || !pause_for(std::chrono::seconds(1), control_.stop))
      return entries;
  }
}

Error LogReplay::lacks_commit(std::uint64_t position) const {
  return {ErrorCode::kUnavailable,
          fmt::format("the log at {} does not have the backup's commit at position {}, because its "
                      "database has lost commits. Restore without --log, and name a new log",
                      log_->address(), position)};
}

}  // namespace orderbase::embedded::backup
