#pragma once

#include <vector>

#include "base/result.h"
#include "cli/command.h"
#include "importer/jobs/job.h"
#include "importer/plan/choices.h"

// The flags of `import` that say how to read its files, and those that it shares with `imports`.
namespace orderbase::cli {

std::vector<Flag> choice_flags();
Result<importer::Choices> choices_of(const Arguments& arguments, const Settings& settings);

std::vector<Flag> pace_flags();
Result<importer::PaceChange> pace_change_of(const Arguments& arguments);

}  // namespace orderbase::cli
