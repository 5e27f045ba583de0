#pragma once

#include "base/result.h"
#include "base/time.h"
#include "importer/plan/candidates.h"
#include "orders/command.h"

namespace orderbase::importer {

// The create that a candidate's rows make, or the restore that an export's row is. An error gives
// the line at fault, and rejects all of them.
Result<Command> fold(const Candidate& candidate, const Reading& reading, Timestamp job_start);

// For an update that has no time of its own: the start of the job that first met it, and a
// millisecond more for each file before its own, so that the last file wins.
Timestamp time_of_update(const Candidate& candidate, const Reading& reading, Timestamp job_start);

}  // namespace orderbase::importer
