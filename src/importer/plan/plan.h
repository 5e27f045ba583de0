#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/checks/contradictions.h"
#include "importer/mapping/read_spec.h"
#include "importer/mapping/user_options.h"
#include "importer/survey/survey.h"

// This folder makes the plan, which holds everything that is decided before an import writes: how
// each file is read, the questions, and the tasks.
//
// make_plan() runs on the caller's thread and starts threads for the survey. The finished plan is
// immutable, and all task threads share it. A crash loses nothing, because every run computes the
// same plan from the same files and options.
namespace orderbase::importer {

struct FilePlan {
  ReadSpec spec;
  Survey survey;
};

// The unit of work that a worker leases and runs on one thread.
struct Task {
  std::size_t file = 0;
  std::optional<std::size_t> chunk;  // none means the file's scattered orders
};

struct Plan {
  std::vector<FilePlan> files;
  std::vector<Task> tasks;
  std::uint64_t rows = 0;
  std::vector<std::string> left_out;  // files that are empty, not named like data, or rejects
  // Plans with equal fingerprints give the same row sets in the same tasks, on any machine.
  std::uint64_t fingerprint = 0;
  Questions questions;  // ask_questions() must accept these before anything is written
};

// Reads every file through and writes nothing. Anything in the files or the options that would stop
// the import is an error here, which names the file and the remedy.
Result<Plan> make_plan(std::span<const std::string> names, const UserOptions& user_options,
                       const Lifecycle& lifecycle, const SurveyOptions& options);
Result<Plan> make_plan(const Sources& sources, const UserOptions& user_options,
                       const Lifecycle& lifecycle, const SurveyOptions& options);

// Prefixes an error with the file's name.
template <typename T>
Result<T> in_file(const Source& source, Result<T> value) {
  if (!value) value.error().message.insert(0, source.name + ": ");
  return value;
}

}  // namespace orderbase::importer
