#include "importer/survey/survey.h"

#include <map>
#include <mutex>

#include <fmt/format.h>

#include "base/threads.h"
#include "importer/fold/footers.h"
#include "importer/fold/row_set.h"
#include "importer/survey/repeats.h"

namespace orderbase::importer {
namespace {

constexpr std::size_t kMaxRefsOfBadRows = 100'000;

// What one thread found in one range of the file. Line numbers count from the range's start.
struct RangeResult {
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

// The hash does not change when a file is saved with other quotes or with its columns reordered.
std::uint64_t hash_of_cells(const Row& row) {
  std::uint64_t hash = 0;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (!row.cells[column].empty()) hash += hash_of(row.cells[column]);
  }
  return hash;
}

void add_orders(const std::vector<RowSet>& group, const ReadSpec& spec, Survey& survey) {
  for (const RowSet& row_set : group) {
    if (row_set.action != RowSet::Action::kImport) continue;
    survey.amounts.add(row_set, spec.mapping);
    survey.orders.add(row_set, spec);
  }
  if (!survey.money_question) survey.money_question = question_money_columns(group, spec);
}

void add_group(Group group, const ReadSpec& spec, const SharedRefs* shared_refs,
               RangeResult& found) {
  Survey& survey = found.survey;
  for (const Row& row : group.rows) {
    survey.content.add(row.text);
    // A faulty row may be an item of these orders, which must not be stored without it.
    for (std::size_t i = 0; spec.mapping.rows_are_items() && i < row.possible_refs.size(); ++i) {
      const std::string_view ref = row.possible_refs[i];
      if (ref != group.ref) survey.refs_of_bad_rows.try_emplace(hash_of(ref), row.line());
    }
  }
  survey.rows += group.rows.size();
  if (spec.layout.is_export) return;
  if (!group.ref.empty()) found.ref_hashes.push_back(hash_of(group.ref));

  const std::vector<RowSet> row_sets = row_sets_of(std::move(group), spec);
  for (const RowSet& row_set : row_sets) {
    if (row_set.action != RowSet::Action::kImport) continue;
    for (const Row& row : row_set.rows) survey.notation.add(row, spec.mapping);
    if (shared_refs != nullptr && !row_set.ref.empty())
      found.numbered_orders.push_back(shared_refs->entry_of(row_set, spec));
    survey.swapped_rows += row_set.swapped ? row_set.rows.size() : 0;
    const Row& first = row_set.rows.front();
    if (row_set.ref.empty() && RejectContext::parse(first.context).ref.empty()) {
      survey.unnumbered_rows.add(hash_of_cells(first));
    }
  }
  add_orders(row_sets, spec, survey);
}

// Reads the groups that start before `until`.
Result<RangeResult> read_range(GroupReader& groups, std::uint64_t until, const ReadSpec& spec,
                               const SharedRefs* shared_refs) {
  RangeResult found;
  while (groups.next_start() && groups.next_start()->offset < until) {
    std::optional<Group> group = TRY(groups.next());
    if (!group) break;
    if (!groups.next_start()) found.last_row = group->rows.back();
    add_group(*std::move(group), spec, shared_refs, found);
    if (found.survey.refs_of_bad_rows.size() > kMaxRefsOfBadRows) return too_many_faults();
  }
  found.survey.non_data_rows = groups.take_non_data_rows();
  found.next_start = groups.next_start();
  return found;
}

// Guesses where a group starts soon after `offset`. It skips two groups, because the first line may
// be inside a quoted cell, and the first group may be the end of a longer one.
Result<std::optional<Position>> guess_group_start(const ReadSpec& spec, std::uint64_t offset) {
  TextBuffer text = TRY(TextBuffer::open(spec.source, spec.layout.encoding, {offset}));
  TRY(text.read_more());
  const std::size_t line_end = text.unread().find_first_of("\r\n");
  if (line_end == std::string_view::npos) return std::nullopt;
  GroupReader groups = TRY(GroupReader::open(spec, {offset + line_end + 1}));
  TRY(groups.next());
  TRY(groups.next());
  return groups.next_start();
}

class FileScan {
 public:
  FileScan(const ReadSpec& spec, const SurveyOptions& options) : spec_(&spec), options_(&options) {
    if (spec.layout.header) survey_.content.add(spec.layout.header->text);
  }

  Result<> read_in_order() {
    const bool can_cut = is_seekable(spec_->source, spec_->layout.encoding);
    GroupReader groups = TRY(GroupReader::open(*spec_, spec_->layout.rows_start));
    for (std::optional<Position> start = spec_->layout.rows_start; start;
         start = groups.next_start()) {
      if (can_cut || survey_.chunks.empty()) survey_.chunks.push_back({*start, survey_.rows});
      RangeResult found = TRY(
          read_range(groups, start->offset + options_->chunk_bytes, *spec_, options_->shared_refs));
      TRY(append(std::move(found), /*lines_before=*/0));
    }
    return {};
  }

  // Each range starts at a guessed offset, which is right if the previous range ends there. After
  // any error the caller reads in order, because a wrong guess may have caused it and its line
  // number is relative.
  Result<> read_in_parallel() {
    const std::vector<std::uint64_t> starts = guess_starts();
    std::mutex mutex;
    std::map<std::size_t, RangeResult> waiting;
    std::uint64_t line = spec_->layout.rows_start.line;
    return in_parallel(starts.size() - 1, options_->threads, [&](std::size_t range) -> Result<> {
      GroupReader groups = TRY(GroupReader::open(*spec_, {starts[range], 0}));
      RangeResult found = TRY(read_range(groups, starts[range + 1], *spec_, options_->shared_refs));
      if (found.next_start.value_or(Position{kEndOfFile}).offset != starts[range + 1]) {
        return Error{ErrorCode::kInvalidParameter, "a range starts inside a row"};
      }
      const std::scoped_lock lock(mutex);
      waiting.emplace(range, std::move(found));
      while (auto next = waiting.extract(survey_.chunks.size())) {
        survey_.chunks.push_back({{starts[next.key()], line}, survey_.rows});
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
    survey_.scattered =
        repeated ? ScatteredRefs{*std::move(repeated)} : ScatteredRefs{.is_all = true};
    return std::move(survey_);
  }

 private:
  // The list ends with kEndOfFile.
  std::vector<std::uint64_t> guess_starts() const {
    std::vector<std::uint64_t> starts{spec_->layout.rows_start.offset};
    const std::uint64_t step = options_->chunk_bytes;
    for (std::uint64_t offset = starts[0] + step; offset < spec_->source.file_bytes;
         offset += step) {
      if (offset < starts.back()) continue;
      const std::optional<Position> start =
          guess_group_start(*spec_, offset).value_or(std::nullopt);
      if (start) starts.push_back(start->offset);
    }
    starts.push_back(kEndOfFile);
    return starts;
  }

  Result<> append(RangeResult found, std::uint64_t lines_before) {
    Survey& part = found.survey;
    survey_.rows += part.rows;
    if (options_->rows_read != nullptr) *options_->rows_read += part.rows;
    survey_.content.append(part.content);
    survey_.notation.append(std::move(part.notation));
    survey_.amounts.append(part.amounts);
    survey_.orders.append(part.orders);
    if (!survey_.money_question) survey_.money_question = std::move(part.money_question);
    if (options_->shared_refs != nullptr) TRY(options_->shared_refs->add(found.numbered_orders));
    survey_.swapped_rows += part.swapped_rows;
    for (const std::uint64_t hash : part.unnumbered_rows.hashes) survey_.unnumbered_rows.add(hash);
    for (const std::uint64_t hash : found.ref_hashes) TRY(refs_.add(hash));
    if (found.last_row) last_row_ = std::move(found.last_row);

    survey_.non_data_rows.count += part.non_data_rows.count;
    for (const auto& [line, text] : part.non_data_rows.examples) {
      if (survey_.non_data_rows.examples.size() == NonDataRows::kMaxExamples) break;
      survey_.non_data_rows.examples.push_back({lines_before + line, text});
    }
    for (const auto& [hash, line] : part.refs_of_bad_rows) {
      survey_.refs_of_bad_rows.try_emplace(hash, lines_before + line);
    }
    return survey_.refs_of_bad_rows.size() > kMaxRefsOfBadRows ? too_many_faults() : Result<>();
  }

  const ReadSpec* spec_;
  const SurveyOptions* options_;
  Survey survey_;
  RepeatFinder refs_;
  std::optional<Row> last_row_;
};

Result<FileScan> read_through(const ReadSpec& spec, const SurveyOptions& options) {
  if (is_surveyed_in_parallel(spec, options)) {
    FileScan scan(spec, options);
    if (scan.read_in_parallel()) return scan;
  }
  FileScan scan(spec, options);
  TRY(scan.read_in_order());
  return scan;
}

// The first pass saw only parts of the scattered orders, so the statistics are gathered again.
Result<> check_scattered_orders(const ReadSpec& spec, Survey& survey) {
  survey.orders = {};
  survey.amounts = {};
  const auto add = [&](Group group) {
    add_orders(row_sets_of(std::move(group), spec), spec, survey);
  };
  SortedGroups groups = TRY(SortedGroups::sort(spec, survey.scattered, {}, add));
  while (std::optional<Group> group = TRY(groups.next())) add(*std::move(group));
  return {};
}

}  // namespace

void MinHashSketch::add(std::uint64_t hash) {
  if (hashes.size() == kSize && hash >= *hashes.rbegin()) return;
  hashes.insert(hash);
  if (hashes.size() > kSize) hashes.erase(std::prev(hashes.end()));
}

bool is_surveyed_in_parallel(const ReadSpec& spec, const SurveyOptions& options) {
  const Syntax syntax = spec.layout.syntax;
  return is_seekable(spec.source, spec.layout.encoding) &&
         spec.source.file_bytes > options.chunk_bytes &&
         (syntax == Syntax::kCsv || syntax == Syntax::kJsonLines);
}

Result<Survey> survey_file(ReadSpec& spec, const SurveyOptions& options) {
  FileScan scan = TRY(read_through(spec, options));
  if (const std::optional<Row> last = scan.last_row(); last && TRY(adds_up_the_file(*last, spec))) {
    spec.totals_offset = last->start.offset;
    scan = TRY(read_through(spec, options));
  }
  Survey survey = TRY(std::move(scan).finish());
  if (!survey.scattered.empty()) TRY(check_scattered_orders(spec, survey));
  // A rejects file is exempt: its source passed this check, and its few rows may not.
  if (!spec.layout.is_rejects && !survey.money_question)
    survey.money_question = survey.amounts.question(spec);
  return survey;
}

}  // namespace orderbase::importer
