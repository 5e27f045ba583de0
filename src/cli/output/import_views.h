#pragma once

#include <string>

#include "cli/output/terminal.h"
#include "importer/dry_run.h"
#include "importer/jobs/job.h"
#include "importer/plan/plan.h"

// These format the output of `import` and `imports`.
namespace orderbase::cli {

// Describes how each file will be read, and which files and rows are left out.
std::string text_of(const importer::Plan& plan);

std::string text_of(const importer::ImportCounts& counts);
std::string json_of(const importer::ImportCounts& counts);

std::string text_of(const importer::DryRunResult& dry_run_result);
std::string json_of(const importer::DryRunResult& dry_run_result);

}  // namespace orderbase::cli
