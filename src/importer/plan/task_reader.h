#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <vector>

#include "base/result.h"
#include "importer/fold/row_set.h"
#include "importer/plan/plan.h"

namespace orderbase::importer {

// Reads the row sets of one task, and gives each a ref. They are the same in every run.
class TaskReader {
 public:
  // The plan must outlive the reader. A task of scattered orders is sorted here, which `stop`
  // interrupts.
  static Result<TaskReader> open(const Plan& plan, const Task& task, const std::stop_token& stop);

  // Returns nothing at the end.
  Result<std::optional<RowSet>> next();

 private:
  explicit TaskReader(const FilePlan& file) : file_(&file) {}

  Result<std::optional<Group>> next_group();
  void complete(RowSet& row_set, std::uint64_t position) const;

  const FilePlan* file_;
  std::optional<GroupReader> adjacent_;
  std::optional<SortedGroups> sorted_;
  std::uint64_t rows_before_ = 0;
  std::vector<RowSet> waiting_;
  std::size_t next_waiting_ = 0;
};

}  // namespace orderbase::importer
