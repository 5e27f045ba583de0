#pragma once

#include <cstdint>

#include "base/result.h"
#include "replication/replica.h"
#include "replication/shared_log.h"

namespace orderbase::replication {

// Trims the entries before the one that a backup ends with, except those that a running member has
// yet to apply. It blocks for a few heartbeats to see which members run. It changes nothing if the
// log does not have that entry.
Result<> trim_behind(SharedLog& log, std::uint64_t position, std::uint64_t tag,
                     const Timing& timing = {},
                     const Environment& environment = Environment::real());

}  // namespace orderbase::replication
