#pragma once

#include <cstdint>
#include <vector>

#include "replication/copy.h"
#include "replication/shared_log.h"
#include "store/embedded/backup/backup.h"

namespace orderbase::embedded::backup {

// Reads a shared log up to the end that it had when this was begun.
class LogReplay {
 public:
  static Result<LogReplay> begin(replication::SharedLog& log, const JobControl& control);

  // Fails with the cause unless the log seems to have all that follows the backup. That is quick to
  // tell, and apply_to() tells for sure.
  Result<> check_follows(const BackupInfo& backup) const;
  // Applies the entries that the copy lacks, and stops before the first one that is after `until`.
  // Returns how many of them were commits, and not fences.
  Result<std::uint64_t> apply_to(replication::Copy& copy, Timestamp until = kLatestTime) const;

 private:
  LogReplay(replication::SharedLog& log, replication::LogState state, JobControl control);

  Result<std::vector<replication::Entry>> read_after(const replication::EntryHead& last) const;
  Error lacks_commit(std::uint64_t position) const;

  replication::SharedLog* log_;
  replication::LogState state_;
  JobControl control_;
};

}  // namespace orderbase::embedded::backup
