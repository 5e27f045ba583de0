#include "importer/plan/task_reader.h"

#include <fmt/format.h>

#include "importer/rows/reject_format.h"

namespace orderbase::importer {

Result<TaskReader> TaskReader::open(const Plan& plan, const Task& task,
                                    const std::stop_token& stop) {
  const auto& [spec, survey] = plan.files[task.file];
  TaskReader reader(plan.files[task.file]);
  TRY(spec.source.check_unchanged());
  if (!task.chunk) {
    reader.sorted_ = TRY(SortedGroups::sort(spec, survey.scattered, stop));
    return reader;
  }
  const Chunk& chunk = survey.chunks[*task.chunk];
  reader.adjacent_ = TRY(GroupReader::open(spec, chunk.start, survey.end_of(*task.chunk)));
  reader.rows_before_ = chunk.rows_before;
  return reader;
}

Result<std::optional<RowSet>> TaskReader::next() {
  if (next_waiting_ == waiting_.size()) {
    std::optional<Group> group = TRY(next_group());
    if (!group) return std::nullopt;
    const std::uint64_t position = rows_before_ + group->position;
    waiting_ = row_sets_of(*std::move(group), file_->spec);
    next_waiting_ = 0;
    for (RowSet& row_set : waiting_) complete(row_set, position);
  }
  return std::move(waiting_[next_waiting_++]);
}

Result<std::optional<Group>> TaskReader::next_group() {
  if (sorted_) return sorted_->next();
  while (adjacent_) {
    std::optional<Group> group = TRY(adjacent_->next());
    if (!group || !file_->survey.scattered.has(group->ref)) return group;
  }
  return std::nullopt;
}

void TaskReader::complete(RowSet& row_set, std::uint64_t position) const {
  const Survey& survey = file_->survey;
  if (row_set.ref.empty()) {
    // The content hash makes the ref the same in a second run, and the position keeps equal rows
    // apart.
    row_set.ref_is_made_up = true;
    row_set.ref = RejectContext::parse(row_set.rows.front().context).ref;
    if (row_set.ref.empty())
      row_set.ref = fmt::format("row-{:016x}-{}", survey.content.value(), position);
    return;
  }
  if (survey.refs_of_bad_rows.empty() || row_set.action != RowSet::Action::kImport) return;
  if (const auto bad_row = survey.refs_of_bad_rows.find(hash_of(row_set.ref));
      bad_row != survey.refs_of_bad_rows.end()) {
    row_set.action = RowSet::Action::kReject;
    row_set.reason =
        error_at(bad_row->second, "a row that cannot be read may belong to this order").message;
  }
}

}  // namespace orderbase::importer
