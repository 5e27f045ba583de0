#pragma once

#include "base/result.h"
#include "base/time.h"
#include "importer/plan/candidates.h"
#include "orders/command.h"

namespace orderbase::importer {

// The order that a candidate's rows make. An error gives the line at fault, and rejects all of
// them. An update that has no time of its own is from `job_start`.
Result<CreateOrder> fold(const Candidate& candidate, const Reading& reading, Timestamp job_start);

}  // namespace orderbase::importer
