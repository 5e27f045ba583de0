#include "importer/plan/task_reader.h"

#include <fmt/format.h>

#include "importer/rows/reject_format.h"

namespace orderbase::importer {

Result<TaskReader> TaskReader::open(const Plan& plan, const Task& task,
                                    const std::stop_token& stop) {
  const auto& [reading, survey] = plan.files[task.file];
  TaskReader reader(plan.files[task.file]);
  TRY(reading.source.check_unchanged());
  if (!task.piece) {
    reader.sorted_ = TRY(SortedGroups::sort(reading, survey.scattered, stop));
    return reader;
  }
  const Piece& piece = survey.pieces[*task.piece];
  reader.adjacent_ = TRY(GroupReader::open(reading, piece.start, survey.end_of(*task.piece)));
  reader.rows_before_ = piece.rows_before;
  return reader;
}

Result<std::optional<Candidate>> TaskReader::next() {
  if (next_waiting_ == waiting_.size()) {
    std::optional<Group> group = TRY(next_group());
    if (!group) return std::nullopt;
    const std::uint64_t position = rows_before_ + group->position;
    waiting_ = candidates_of(*std::move(group), file_->reading);
    next_waiting_ = 0;
    for (Candidate& candidate : waiting_) complete(candidate, position);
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

void TaskReader::complete(Candidate& candidate, std::uint64_t position) const {
  const Survey& survey = file_->survey;
  if (candidate.ref.empty()) {
    // The same in a second run, and different for two rows that are alike.
    candidate.ref_is_made_up = true;
    candidate.ref = RejectContext::parse(candidate.rows.front().context).ref;
    if (candidate.ref.empty())
      candidate.ref = fmt::format("row-{:016x}-{}", survey.content.value(), position);
    return;
  }
  if (survey.doubtful_refs.empty() || candidate.fate != Candidate::Fate::kOrder) return;
  if (const auto doubt = survey.doubtful_refs.find(hash_of(candidate.ref));
      doubt != survey.doubtful_refs.end()) {
    candidate.fate = Candidate::Fate::kRejected;
    candidate.reason =
        error_at(doubt->second, "a row that cannot be read may belong to this order").message;
  }
}

}  // namespace orderbase::importer
