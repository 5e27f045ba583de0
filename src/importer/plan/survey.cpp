#include "importer/plan/survey.h"

#include <map>
#include <mutex>

#include <fmt/format.h>

#include "base/parallel.h"
#include "importer/plan/candidates.h"
#include "importer/plan/footers.h"
#include "importer/plan/repeats.h"

namespace orderbase::importer {
namespace {

constexpr std::size_t kMaxDoubtfulRefs = 100'000;

// What one thread has found in one range of the file. Its lines count from the range's start.
struct Findings {
  Survey survey;
  std::vector<std::uint64_t> ref_hashes;
  std::vector<SharedRefs::Entry> numbered_orders;
  std::optional<Row> last_row;
  std::optional<Position> next_start;
};

Error too_many_faults() {
  return {ErrorCode::kTooLarge,
          "too many rows have the wrong number of cells. Check the header and --delimiter"};
}

// The same after a file was saved again with other quotes, or its columns in another order.
std::uint64_t hash_of_cells(const Row& row) {
  std::uint64_t hash = 0;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (!row.cells[column].empty()) hash += hash_of(row.cells[column]);
  }
  return hash;
}

void add_orders(const std::vector<Candidate>& group, const Reading& reading, Survey& survey) {
  for (const Candidate& candidate : group) {
    if (candidate.fate != Candidate::Fate::kOrder) continue;
    survey.amounts.add(candidate, reading.mapping);
    survey.orders.add(candidate, reading);
  }
  if (!survey.money_question) survey.money_question = question_money_columns(group, reading);
}

void add_group(Group group, const Reading& reading, const SharedRefs* shared_refs,
               Findings& found) {
  Survey& survey = found.survey;
  for (const Row& row : group.rows) {
    survey.content.add(row.text);
    // Its order must not be stored without it.
    for (std::size_t i = 0; reading.mapping.rows_are_items() && i < row.possible_refs.size(); ++i) {
      const std::string_view ref = row.possible_refs[i];
      if (ref != group.ref) survey.doubtful_refs.try_emplace(hash_of(ref), row.line());
    }
  }
  survey.rows += group.rows.size();
  if (reading.layout.is_export) return;
  if (!group.ref.empty()) found.ref_hashes.push_back(hash_of(group.ref));

  const std::vector<Candidate> candidates = candidates_of(std::move(group), reading);
  for (const Candidate& candidate : candidates) {
    if (candidate.fate != Candidate::Fate::kOrder) continue;
    for (const Row& row : candidate.rows) survey.evidence.add(row, reading.mapping);
    if (shared_refs != nullptr && !candidate.ref.empty())
      found.numbered_orders.push_back(shared_refs->entry_of(candidate, reading));
    survey.swapped_rows += candidate.swapped ? candidate.rows.size() : 0;
    const Row& first = candidate.rows.front();
    if (candidate.ref.empty() && RejectContext::parse(first.context).ref.empty()) {
      survey.unnumbered_rows.add(hash_of_cells(first));
    }
  }
  add_orders(candidates, reading, survey);
}

// Takes the groups that start before `until`.
Result<Findings> read_range(GroupReader& groups, std::uint64_t until, const Reading& reading,
                            const SharedRefs* shared_refs) {
  Findings found;
  while (groups.next_start() && groups.next_start()->offset < until) {
    std::optional<Group> group = TRY(groups.next());
    if (!group) break;
    if (!groups.next_start()) found.last_row = group->rows.back();
    add_group(*std::move(group), reading, shared_refs, found);
    if (found.survey.doubtful_refs.size() > kMaxDoubtfulRefs) return too_many_faults();
  }
  found.survey.remarks = groups.take_remarks();
  found.next_start = groups.next_start();
  return found;
}

// Where a group probably starts, soon after `offset`. The first line there may be inside a quoted
// cell, and the first group the end of a longer one.
Result<std::optional<Position>> guess_group_start(const Reading& reading, std::uint64_t offset) {
  TextBuffer text = TRY(TextBuffer::open(reading.source, reading.layout.encoding, {offset}));
  TRY(text.read_more());
  const std::size_t line_end = text.unread().find_first_of("\r\n");
  if (line_end == std::string_view::npos) return std::nullopt;
  GroupReader groups = TRY(GroupReader::open(reading, {offset + line_end + 1}));
  TRY(groups.next());
  TRY(groups.next());
  return groups.next_start();
}

class Surveyor {
 public:
  Surveyor(const Reading& reading, const SurveyOptions& options)
      : reading_(&reading), options_(&options) {
    if (reading.layout.header) survey_.content.add(reading.layout.header->text);
  }

  Result<> read_in_order() {
    const bool can_cut = is_seekable(reading_->source, reading_->layout.encoding);
    GroupReader groups = TRY(GroupReader::open(*reading_, reading_->layout.rows_start));
    for (std::optional<Position> start = reading_->layout.rows_start; start;
         start = groups.next_start()) {
      if (can_cut || survey_.pieces.empty()) survey_.pieces.push_back({*start, survey_.rows});
      Findings found = TRY(read_range(groups, start->offset + options_->piece_bytes, *reading_,
                                      options_->shared_refs));
      TRY(append(std::move(found), /*lines_before=*/0));
    }
    return {};
  }

  // Each range starts at a guess, which holds if the range before it ends there. Any error may be
  // the fault of a guess, and has a line that is wrong.
  Result<> read_in_parallel() {
    const std::vector<std::uint64_t> starts = guess_starts();
    std::mutex mutex;
    std::map<std::size_t, Findings> waiting;
    std::uint64_t line = reading_->layout.rows_start.line;
    return in_parallel(starts.size() - 1, options_->threads, [&](std::size_t range) -> Result<> {
      GroupReader groups = TRY(GroupReader::open(*reading_, {starts[range], 0}));
      Findings found = TRY(read_range(groups, starts[range + 1], *reading_, options_->shared_refs));
      if (found.next_start.value_or(Position{kEndOfFile}).offset != starts[range + 1]) {
        return Error{ErrorCode::kInvalidParameter, "a range starts inside a row"};
      }
      const std::scoped_lock lock(mutex);
      waiting.emplace(range, std::move(found));
      while (auto next = waiting.extract(survey_.pieces.size())) {
        survey_.pieces.push_back({{starts[next.key()], line}, survey_.rows});
        const std::uint64_t lines = next.mapped().next_start.value_or(Position()).line;
        TRY(append(std::move(next.mapped()), std::exchange(line, line + lines)));
      }
      return {};
    });
  }

  const std::optional<Row>& last_row() const { return last_row_; }

  Result<Survey> finish() && {
    std::optional<RepeatFinder::Hashes> repeated =
        TRY(std::move(refs_).finish(options_->max_listed_scattered));
    survey_.scattered = repeated ? Scattered{*std::move(repeated)} : Scattered{.is_all = true};
    return std::move(survey_);
  }

 private:
  // With kEndOfFile after the last.
  std::vector<std::uint64_t> guess_starts() const {
    std::vector<std::uint64_t> starts{reading_->layout.rows_start.offset};
    const std::uint64_t step = options_->piece_bytes;
    for (std::uint64_t offset = starts[0] + step; offset < reading_->source.file_bytes;
         offset += step) {
      if (offset < starts.back()) continue;
      const std::optional<Position> start =
          guess_group_start(*reading_, offset).value_or(std::nullopt);
      if (start) starts.push_back(start->offset);
    }
    starts.push_back(kEndOfFile);
    return starts;
  }

  Result<> append(Findings found, std::uint64_t lines_before) {
    Survey& part = found.survey;
    survey_.rows += part.rows;
    if (options_->rows_read != nullptr) *options_->rows_read += part.rows;
    survey_.content.append(part.content);
    survey_.evidence.append(std::move(part.evidence));
    survey_.amounts.append(part.amounts);
    survey_.orders.append(part.orders);
    if (!survey_.money_question) survey_.money_question = std::move(part.money_question);
    if (options_->shared_refs != nullptr) TRY(options_->shared_refs->add(found.numbered_orders));
    survey_.swapped_rows += part.swapped_rows;
    for (const std::uint64_t hash : part.unnumbered_rows.hashes) survey_.unnumbered_rows.add(hash);
    for (const std::uint64_t hash : found.ref_hashes) TRY(refs_.add(hash));
    if (found.last_row) last_row_ = std::move(found.last_row);

    survey_.remarks.count += part.remarks.count;
    for (const auto& [line, text] : part.remarks.examples) {
      if (survey_.remarks.examples.size() == Remarks::kMaxExamples) break;
      survey_.remarks.examples.push_back({lines_before + line, text});
    }
    for (const auto& [hash, line] : part.doubtful_refs) {
      survey_.doubtful_refs.try_emplace(hash, lines_before + line);
    }
    return survey_.doubtful_refs.size() > kMaxDoubtfulRefs ? too_many_faults() : Result<>();
  }

  const Reading* reading_;
  const SurveyOptions* options_;
  Survey survey_;
  RepeatFinder refs_;
  std::optional<Row> last_row_;
};

Result<Surveyor> read_through(const Reading& reading, const SurveyOptions& options) {
  if (is_surveyed_in_parallel(reading, options)) {
    Surveyor surveyor(reading, options);
    if (surveyor.read_in_parallel()) return surveyor;
  }
  Surveyor surveyor(reading, options);
  TRY(surveyor.read_in_order());
  return surveyor;
}

// So far they were seen only in parts, so all orders are weighed again.
Result<> check_scattered_orders(const Reading& reading, Survey& survey) {
  survey.orders = {};
  survey.amounts = {};
  const auto add = [&](Group group) {
    add_orders(candidates_of(std::move(group), reading), reading, survey);
  };
  SortedGroups groups = TRY(SortedGroups::sort(reading, survey.scattered, {}, add));
  while (std::optional<Group> group = TRY(groups.next())) add(*std::move(group));
  return {};
}

}  // namespace

void Sketch::add(std::uint64_t hash) {
  if (hashes.size() == kSize && hash >= *hashes.rbegin()) return;
  hashes.insert(hash);
  if (hashes.size() > kSize) hashes.erase(std::prev(hashes.end()));
}

bool is_surveyed_in_parallel(const Reading& reading, const SurveyOptions& options) {
  const Syntax syntax = reading.layout.syntax;
  return is_seekable(reading.source, reading.layout.encoding) &&
         reading.source.file_bytes > options.piece_bytes &&
         (syntax == Syntax::kCsv || syntax == Syntax::kJsonLines);
}

Result<Survey> survey_file(Reading& reading, const SurveyOptions& options) {
  Surveyor surveyor = TRY(read_through(reading, options));
  if (const std::optional<Row> last = surveyor.last_row();
      last && TRY(adds_up_the_file(*last, reading))) {
    reading.totals_offset = last->start.offset;
    surveyor = TRY(read_through(reading, options));
  }
  Survey survey = TRY(std::move(surveyor).finish());
  if (!survey.scattered.empty()) TRY(check_scattered_orders(reading, survey));
  // Rejected rows are a few out of a file that has passed this.
  if (!reading.layout.is_rejects && !survey.money_question)
    survey.money_question = survey.amounts.question(reading);
  return survey;
}

}  // namespace orderbase::importer
