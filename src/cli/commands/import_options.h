#pragma once

#include <vector>

#include "base/result.h"
#include "cli/commands/command.h"
#include "importer/jobs/job.h"
#include "importer/mapping/user_options.h"

// The flags of `import` that say how to read files, and the pace flags that `imports` also takes.
namespace orderbase::cli {

std::vector<Flag> choice_flags();
Result<importer::UserOptions> choices_of(const Arguments& arguments, const Settings& settings);

std::vector<Flag> pace_flags();
Result<importer::PaceChange> pace_change_of(const Arguments& arguments);

}  // namespace orderbase::cli
