#pragma once

#include <string>

#include "cli/output.h"
#include "importer/jobs/job.h"
#include "importer/plan/plan.h"
#include "importer/rehearsal.h"

// What `import` and `imports` print.
namespace orderbase::cli {

// How the files are read, and what in them is not.
std::string text_of(const importer::Plan& plan);

std::string text_of(const importer::Tally& tally);
std::string json_of(const importer::Tally& tally);

std::string text_of(const importer::Rehearsal& rehearsal);
std::string json_of(const importer::Rehearsal& rehearsal);

}  // namespace orderbase::cli
