#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <vector>

#include "base/result.h"
#include "importer/plan/candidates.h"
#include "importer/plan/plan.h"

namespace orderbase::importer {

// The candidates of one task, each with a ref. They are the same in every run.
class TaskReader {
 public:
  // The plan must outlive the reader. For scattered orders this sorts them, until `stop`.
  static Result<TaskReader> open(const Plan& plan, const Task& task, const std::stop_token& stop);

  // Nothing at the end.
  Result<std::optional<Candidate>> next();

 private:
  explicit TaskReader(const FilePlan& file) : file_(&file) {}

  Result<std::optional<Group>> next_group();
  void complete(Candidate& candidate, std::uint64_t position) const;

  const FilePlan* file_;
  std::optional<GroupReader> adjacent_;
  std::optional<SortedGroups> sorted_;
  std::uint64_t rows_before_ = 0;
  std::vector<Candidate> waiting_;
  std::size_t next_waiting_ = 0;
};

}  // namespace orderbase::importer
