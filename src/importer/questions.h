#pragma once

#include "base/result.h"
#include "importer/plan/plan.h"

namespace orderbase::importer {

// Refuses a plan whose questions would change the money. The error has several lines: the reasons,
// and for each answer its options and the totals that they give. To learn those, this reads the
// files again with each answer.
Result<> ask_questions(const Plan& plan, const Choices& choices, const SurveyOptions& options);

}  // namespace orderbase::importer
