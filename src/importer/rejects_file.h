#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/jobs/job_book.h"
#include "importer/plan/plan.h"

namespace orderbase::importer {

struct WrittenRejects {
  static constexpr std::size_t kReasons = 5;

  std::vector<std::filesystem::path> files;
  std::vector<std::string> first_reasons;  // each starts with a file's name
};

// Refuses a path that cannot be written, or that is one of the plan's sources and no rejects file.
Result<> check_rejects_path(const std::filesystem::path& path, const Plan& plan);

// Writes every row that the job has rejected so far, whichever worker met it, by reading it from
// its source again. Rows that need another header go to a file of their own: NAME-2.csv. So do
// those whose file has other content, which is never replaced. Without a path it is rejects-JOB.csv
// or .jsonl, made only if there are rejects.
Result<WrittenRejects> write_rejects(const Plan& plan, const JobBook& book, const Job& job,
                                     const std::optional<std::filesystem::path>& path);

}  // namespace orderbase::importer
