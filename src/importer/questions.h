#pragma once

#include "base/result.h"
#include "importer/plan/plan.h"

namespace orderbase::importer {

// Refuses a plan if the answers to its questions would change the money. The error has several
// lines: the reasons, and each answer's options with the totals that they give. To compute those
// totals, it reads the files again for each answer.
Result<> ask_questions(const Plan& plan, const UserOptions& user_options,
                       const SurveyOptions& options);

}  // namespace orderbase::importer
