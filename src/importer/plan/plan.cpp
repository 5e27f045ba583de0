#include "importer/plan/plan.h"

#include <algorithm>
#include <map>
#include <memory>

#include <fmt/format.h>

#include "base/text.h"
#include "base/threads.h"
#include "importer/checks/contradictions.h"
#include "importer/rows/reject_format.h"
#include "importer/values/cells.h"
#include "importer/values/lists.h"

namespace orderbase::importer {
namespace {

// Raise this whenever a file would give different row sets. It is part of the fingerprint, so
// progress that was saved under the old rules is not reused.
constexpr std::uint64_t kRulesVersion = 2;

LayoutOptions layout_options(const UserOptions& user_options) {
  const std::vector<std::string> named = user_options.named_columns();
  std::set<std::string> words;
  for (const std::string& name : named) {
    if (!looks_numeric(name)) words.insert(lower_case(name));
  }
  return {.encoding = user_options.encoding,
          .delimiter = user_options.delimiter,
          .has_header = user_options.has_header,
          .is_known_heading =
              [words](std::string_view text) {
                return !text.empty() &&
                       (is_field_heading(text) || words.contains(lower_case(text)));
              },
          .paths = named};
}

Result<std::optional<ReadSpec>> spec_of_export(const Source& source, Layout layout,
                                               const UserOptions& user_options) {
  if (!user_options.changes_orders())
    return ReadSpec{.source = source, .layout = std::move(layout)};
  return Error{
      ErrorCode::kInvalidParameter,
      "this is an export of Orderbase, which is restored as it is. Leave out --map, --set, "
      "--default, --status, --ignore-sign and the options that end in -when"};
}

// Other programs' legs, such as those of a flight, do not have the API's members. Most orders may
// have none, so this reads on until it finds some.
Result<bool> has_legs(const Source& source, const Layout& layout, const UserOptions& user_options) {
  const std::optional<std::size_t> column = find_namesake(layout, Field::kLegs);
  const auto mapped = user_options.columns.find(Field::kLegs);
  if (!column || (mapped != user_options.columns.end() && mapped->second.empty())) return false;
  const auto rows = TRY(RowReader::open(source, layout, layout.rows_start));
  while (const std::optional<Row> row = TRY(rows->next())) {
    if (layout.is_rejects && RejectContext::parse(row->context).has_legs) return true;
    if (!row->cells[*column].starts_with('[')) continue;
    if (const Result<WrittenLegs> found = legs_in(row->cells[*column]);
        found && !found->legs.empty())
      return true;
  }
  return false;
}

// Returns nothing for an empty file, or for a rejects file that an earlier run left in a folder.
Result<std::optional<ReadSpec>> find_spec(const Source& source, const UserOptions& user_options) {
  std::optional<Layout> layout = TRY(find_layout(source, layout_options(user_options)));
  if (!layout || (layout->is_rejects && source.is_in_folder)) return std::nullopt;
  if (layout->is_export) return spec_of_export(source, *std::move(layout), user_options);
  layout->has_legs = TRY(has_legs(source, *layout, user_options));
  Mapping mapping = TRY(Mapping::resolve(*layout, user_options));
  std::vector<ExaminedColumn> examined = columns_to_examine(*layout, mapping, user_options);
  return ReadSpec{.source = source,
                  .layout = *std::move(layout),
                  .mapping = std::move(mapping),
                  .examined = std::move(examined),
                  .update = user_options.update,
                  .overrides = user_options.overrides,
                  .times = {.zone = user_options.timezone}};
}

Result<> find_specs(const Sources& sources, const UserOptions& user_options, std::size_t threads,
                    Plan& plan) {
  std::vector<std::optional<ReadSpec>> specs(sources.found.size());
  TRY(in_parallel(specs.size(), threads, [&](std::size_t i) -> Result<> {
    specs[i] = TRY(in_file(sources.found[i], find_spec(sources.found[i], user_options)));
    return {};
  }));
  for (std::size_t i = 0; i < specs.size(); ++i) {
    std::optional<ReadSpec>& spec = specs[i];
    if (spec) {
      spec->file_index = plan.files.size();
      plan.files.push_back({*std::move(spec)});
    } else {
      plan.left_out.push_back(sources.found[i].name);
    }
  }
  if (!plan.files.empty()) return {};
  return Error{ErrorCode::kInvalidParameter, sources.found.front().name + ": the file is empty"};
}

Result<> survey_and_resolve(FilePlan& file, const UserOptions& user_options,
                            const SurveyOptions& options) {
  file.survey = TRY(survey_file(file.spec, options));
  TRY(file.spec.source.check_unchanged());
  if (file.spec.layout.is_export) return {};
  return file.survey.notation.resolve(user_options, file.spec);
}

// Small files are surveyed side by side, one on each thread. A large file gets all the threads.
Result<> survey_files(std::vector<FilePlan>& files, const UserOptions& user_options,
                      const SurveyOptions& options) {
  const auto survey_those = [&](bool in_ranges) {
    return in_parallel(
        files.size(), in_ranges ? 1 : options.threads, [&](std::size_t i) -> Result<> {
          if (is_surveyed_in_parallel(files[i].spec, options) != in_ranges) return {};
          return in_file(files[i].spec.source, survey_and_resolve(files[i], user_options, options));
        });
  };
  TRY(survey_those(false));
  return survey_those(true);
}

Result<> check_symbols(const Plan& plan) {
  std::unordered_set<std::uint64_t> symbols;
  for (const FilePlan& file : plan.files) {
    for (const auto& [hash, symbol] : file.survey.notation.symbols()) symbols.insert(hash);
    if (symbols.size() <= kMaxSymbols) continue;
    return Error{ErrorCode::kTooLarge,
                 fmt::format("an import is limited to {} different symbols. Check that the column "
                             "{} holds them, or import fewer files at a time",
                             kMaxSymbols, excerpt(file.spec.mapping.origin(Field::kSymbol).name))};
  }
  return {};
}

// Files with the same columns are checked together, because the same options apply to them all.
void list_questions(const UserOptions& user_options, Plan& plan) {
  std::map<std::vector<std::string_view>, std::vector<std::size_t>> alike;
  for (const FilePlan& file : plan.files) {
    std::vector<std::string_view> names;
    names.reserve(file.spec.layout.columns.size());
    for (const Column& column : file.spec.layout.columns) names.push_back(column.name);
    if (!file.spec.layout.is_export) alike[names].push_back(file.spec.file_index);
  }
  for (const auto& [names, files] : alike) {
    const ReadSpec& spec = plan.files[files.front()].spec;
    OrderStats stats;
    for (const std::size_t file : files) stats.append(plan.files[file].survey.orders);
    const auto add = [&](Questions questions, std::size_t file) {
      for (Question& question : questions) {
        question.files = {file};
        plan.questions.push_back(std::move(question));
      }
    };
    add(question_mapping(stats, spec), files.front());
    for (const std::size_t file : files) {
      if (const std::optional<Question>& question = plan.files[file].survey.money_question) {
        add({*question}, file);
        break;
      }
    }
    add(question_money(stats, spec, user_options), files.front());
  }
}

Result<std::string> ref_of(const SharedRefs::Entry& entry, const SharedRefs& refs,
                           const ReadSpec& spec) {
  GroupReader groups = TRY(GroupReader::open(spec, spec.layout.rows_start));
  while (std::optional<Group> group = TRY(groups.next())) {
    for (const RowSet& order : row_sets_of(*std::move(group), spec)) {
      if (refs.entry_of(order, spec) == entry) return order.ref;
    }
  }
  return Error{ErrorCode::kInvalidParameter, "the file changed while it was being imported"};
}

Result<> question_shared_refs(SharedRefs& refs, Plan& plan) {
  std::vector<bool> exempt;
  exempt.reserve(plan.files.size());
  for (const FilePlan& file : plan.files) exempt.push_back(file.survey.orders.has_refs_per_buyer());
  const auto clash = TRY(refs.find(exempt));
  if (!clash) return {};
  const auto& [first, second] = *clash;
  const ReadSpec& spec = plan.files[first.file].spec;
  const std::string ref = TRY(in_file(spec.source, ref_of(first, refs, spec)));
  plan.questions.push_back(
      {.reason = fmt::format(
           "order {} of the column {} is in {} too, for another buyer or seller. If the "
           "files describe the same orders, import only one of them",
           excerpt(ref), excerpt(spec.mapping.origin(Field::kRef).name),
           plan.files[second.file].spec.source.name),
       .unchanged = {{"--refs-per-buyer"}},
       .files = {first.file, second.file}});
  return {};
}

bool agree_on_naming_sellers(const Plan& plan) {
  const auto names_sellers = [](const FilePlan& file) {
    return file.spec.mapping.has_column(Field::kSeller);
  };
  return std::ranges::all_of(plan.files, names_sellers) ||
         std::ranges::none_of(plan.files, names_sellers);
}

// Scattered orders take longest and so come first. Otherwise one worker might finish them alone.
void list_tasks(Plan& plan) {
  for (std::size_t file = 0; file < plan.files.size(); ++file) {
    if (!plan.files[file].survey.scattered.empty()) plan.tasks.push_back({file});
  }
  for (std::size_t file = 0; file < plan.files.size(); ++file) {
    const Survey& survey = plan.files[file].survey;
    plan.rows += survey.rows;
    for (std::size_t chunk = 0; chunk < survey.chunks.size(); ++chunk)
      plan.tasks.push_back({file, chunk});
  }
}

std::uint64_t plan_fingerprint(const Plan& plan, const UserOptions& user_options,
                               const Statuses& statuses) {
  std::uint64_t hash = hash_of(user_options.to_string(), kRulesVersion);
  hash = hash_of(fmt::to_string(fmt::join(statuses.defined(), "\n")), hash);
  for (const FilePlan& file : plan.files) {
    hash = hash_of(
        fmt::format("file {} {}", file.survey.content.value(), file.survey.scattered.is_all), hash);
    for (const Chunk& chunk : file.survey.chunks)
      hash = hash_of(std::to_string(chunk.rows_before), hash);
  }
  return hash;
}

}  // namespace

Result<Plan> make_plan(std::span<const std::string> names, const UserOptions& user_options,
                       const Lifecycle& lifecycle, const SurveyOptions& options) {
  TRY(user_options.check());
  TRY(Statuses::define(lifecycle, user_options.statuses));
  return make_plan(TRY(find_sources(names)), user_options, lifecycle, options);
}

Result<Plan> make_plan(const Sources& sources, const UserOptions& user_options,
                       const Lifecycle& lifecycle, const SurveyOptions& options) {
  const auto statuses =
      std::make_shared<const Statuses>(TRY(Statuses::define(lifecycle, user_options.statuses)));
  Plan plan{.left_out = sources.left_out};
  TRY(find_specs(sources, user_options, options.threads, plan));
  for (FilePlan& file : plan.files) file.spec.statuses = statuses;

  SharedRefs shared_refs(agree_on_naming_sellers(plan));
  SurveyOptions with_refs = options;
  if (plan.files.size() > 1 && !user_options.refs_per_buyer) with_refs.shared_refs = &shared_refs;
  TRY(survey_files(plan.files, user_options, with_refs));
  TRY(check_symbols(plan));
  TRY(question_shared_refs(shared_refs, plan));
  list_questions(user_options, plan);
  list_tasks(plan);
  plan.fingerprint = plan_fingerprint(plan, user_options, *statuses);
  return plan;
}

}  // namespace orderbase::importer
