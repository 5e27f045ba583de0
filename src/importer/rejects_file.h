#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/jobs/job_store.h"
#include "importer/plan/plan.h"

namespace orderbase::importer {

struct WrittenRejects {
  static constexpr std::size_t kReasons = 5;

  std::vector<std::filesystem::path> files;
  std::vector<std::string> first_reasons;  // each starts with a file's name
};

// Refuses a path that cannot be written, or that is a source of the plan other than a rejects file.
Result<> check_rejects_path(const std::filesystem::path& path, const Plan& plan);

// Writes every row that any worker of the job has rejected so far, reading it again from its
// source. Rows that need another header go to NAME-2.csv and so on, and so do rows whose file
// already has other content. Without a path the file is rejects-JOB.csv or .jsonl, and is created
// only if there are rejects.
Result<WrittenRejects> write_rejects(const Plan& plan, const JobStore& job_store, const Job& job,
                                     const std::optional<std::filesystem::path>& path);

}  // namespace orderbase::importer
