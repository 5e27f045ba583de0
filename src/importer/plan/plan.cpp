#include "importer/plan/plan.h"

#include <algorithm>
#include <map>
#include <memory>

#include <fmt/format.h>

#include "base/parallel.h"
#include "base/text.h"
#include "importer/plan/contradictions.h"
#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

// Raise it with any change to which candidates a file makes, so that no saved progress is trusted.
constexpr std::uint64_t kRulesVersion = 2;

LayoutOptions layout_options(const Choices& choices) {
  const std::vector<std::string> named = choices.named_columns();
  std::set<std::string> words;
  for (const std::string& name : named) {
    if (!looks_numeric(name)) words.insert(lower_case(name));
  }
  return {.encoding = choices.encoding,
          .delimiter = choices.delimiter,
          .has_header = choices.has_header,
          .is_known_heading =
              [words](std::string_view text) {
                return !text.empty() &&
                       (is_field_heading(text) || words.contains(lower_case(text)));
              },
          .paths = named};
}

Result<std::optional<Reading>> reading_of_export(const Source& source, Layout layout,
                                                 const Choices& choices) {
  if (!choices.changes_orders()) return Reading{.source = source, .layout = std::move(layout)};
  return Error{
      ErrorCode::kInvalidParameter,
      "this is an export of Orderbase, which is restored as it is. Leave out --map, --set, "
      "--default, --status, --ignore-sign and the options that end in -when"};
}

// Nothing for an empty file, or for rejects that an earlier run has left beside their source.
Result<std::optional<Reading>> find_reading(const Source& source, const Choices& choices) {
  std::optional<Layout> layout = TRY(find_layout(source, layout_options(choices)));
  if (!layout || (layout->is_rejects && source.is_in_folder)) return std::nullopt;
  if (layout->is_export) return reading_of_export(source, *std::move(layout), choices);
  Mapping mapping = TRY(Mapping::resolve(*layout, choices));
  std::vector<ExaminedColumn> examined = columns_to_examine(*layout, mapping, choices);
  return Reading{.source = source,
                 .layout = *std::move(layout),
                 .mapping = std::move(mapping),
                 .examined = std::move(examined),
                 .update = choices.update,
                 .times = {.zone = choices.timezone}};
}

Result<> find_readings(const Sources& sources, const Choices& choices, std::size_t threads,
                       Plan& plan) {
  std::vector<std::optional<Reading>> readings(sources.found.size());
  TRY(in_parallel(readings.size(), threads, [&](std::size_t i) -> Result<> {
    readings[i] = TRY(in_file(sources.found[i], find_reading(sources.found[i], choices)));
    return {};
  }));
  for (std::size_t i = 0; i < readings.size(); ++i) {
    std::optional<Reading>& reading = readings[i];
    if (reading) {
      reading->place = plan.files.size();
      plan.files.push_back({*std::move(reading)});
    } else {
      plan.left_out.push_back(sources.found[i].name);
    }
  }
  if (!plan.files.empty()) return {};
  return Error{ErrorCode::kInvalidParameter, sources.found.front().name + ": the file is empty"};
}

Result<> survey_and_settle(FilePlan& file, const Choices& choices, const SurveyOptions& options) {
  file.survey = TRY(survey_file(file.reading, options));
  TRY(file.reading.source.check_unchanged());
  if (file.reading.layout.is_export) return {};
  return file.survey.evidence.settle(choices, file.reading);
}

// A large file has all the threads to itself; the others have one each.
Result<> survey_files(std::vector<FilePlan>& files, const Choices& choices,
                      const SurveyOptions& options) {
  const auto survey_those = [&](bool in_ranges) {
    return in_parallel(
        files.size(), in_ranges ? 1 : options.threads, [&](std::size_t i) -> Result<> {
          if (is_surveyed_in_parallel(files[i].reading, options) != in_ranges) return {};
          return in_file(files[i].reading.source, survey_and_settle(files[i], choices, options));
        });
  };
  TRY(survey_those(false));
  return survey_those(true);
}

Result<> check_symbols(const Plan& plan) {
  std::unordered_set<std::uint64_t> symbols;
  for (const FilePlan& file : plan.files) {
    for (const auto& [hash, symbol] : file.survey.evidence.symbols()) symbols.insert(hash);
    if (symbols.size() <= kMaxSymbols) continue;
    return Error{
        ErrorCode::kTooLarge,
        fmt::format("an import is limited to {} different symbols. Check that the column "
                    "{} holds them, or import fewer files at a time",
                    kMaxSymbols, excerpt(file.reading.mapping.origin(Field::kSymbol).name))};
  }
  return {};
}

// Files with the same columns are weighed together, since the same options answer for them all.
void list_questions(const Choices& choices, Plan& plan) {
  std::map<std::vector<std::string_view>, std::vector<std::size_t>> alike;
  for (const FilePlan& file : plan.files) {
    std::vector<std::string_view> names;
    names.reserve(file.reading.layout.columns.size());
    for (const Column& column : file.reading.layout.columns) names.push_back(column.name);
    if (!file.reading.layout.is_export) alike[names].push_back(file.reading.place);
  }
  for (const auto& [names, files] : alike) {
    const Reading& reading = plan.files[files.front()].reading;
    OrderEvidence evidence;
    for (const std::size_t file : files) evidence.append(plan.files[file].survey.orders);
    const auto add = [&](Questions questions, std::size_t file) {
      for (Question& question : questions) {
        question.files = {file};
        plan.questions.push_back(std::move(question));
      }
    };
    add(question_mapping(evidence, reading), files.front());
    for (const std::size_t file : files) {
      if (const std::optional<Question>& question = plan.files[file].survey.money_question) {
        add({*question}, file);
        break;
      }
    }
    add(question_money(evidence, reading, choices), files.front());
  }
}

Result<std::string> ref_of(const SharedRefs::Entry& entry, const SharedRefs& refs,
                           const Reading& reading) {
  GroupReader groups = TRY(GroupReader::open(reading, reading.layout.rows_start));
  while (std::optional<Group> group = TRY(groups.next())) {
    for (const Candidate& order : candidates_of(*std::move(group), reading)) {
      if (refs.entry_of(order, reading) == entry) return order.ref;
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
  const Reading& reading = plan.files[first.file].reading;
  const std::string ref = TRY(in_file(reading.source, ref_of(first, refs, reading)));
  plan.questions.push_back(
      {.reason = fmt::format(
           "order {} of the column {} is in {} too, for another buyer or seller. If the "
           "files describe the same orders, import only one of them",
           excerpt(ref), excerpt(reading.mapping.origin(Field::kRef).name),
           plan.files[second.file].reading.source.name),
       .unchanged = {{"--refs-per-buyer"}},
       .files = {first.file, second.file}});
  return {};
}

bool agree_on_naming_sellers(const Plan& plan) {
  const auto names_sellers = [](const FilePlan& file) {
    return file.reading.mapping.has_column(Field::kSeller);
  };
  return std::ranges::all_of(plan.files, names_sellers) ||
         std::ranges::none_of(plan.files, names_sellers);
}

// The longest tasks come first, so that no worker is left alone with one at the end.
void list_tasks(Plan& plan) {
  for (std::size_t file = 0; file < plan.files.size(); ++file) {
    if (!plan.files[file].survey.scattered.empty()) plan.tasks.push_back({file});
  }
  for (std::size_t file = 0; file < plan.files.size(); ++file) {
    const Survey& survey = plan.files[file].survey;
    plan.rows += survey.rows;
    for (std::size_t piece = 0; piece < survey.pieces.size(); ++piece)
      plan.tasks.push_back({file, piece});
  }
}

std::uint64_t fingerprint_of(const Plan& plan, const Choices& choices, const Statuses& statuses) {
  std::uint64_t hash = hash_of(choices.to_string(), kRulesVersion);
  hash = hash_of(fmt::to_string(fmt::join(statuses.defined(), "\n")), hash);
  for (const FilePlan& file : plan.files) {
    hash = hash_of(
        fmt::format("file {} {}", file.survey.content.value(), file.survey.scattered.is_all), hash);
    for (const Piece& piece : file.survey.pieces)
      hash = hash_of(std::to_string(piece.rows_before), hash);
  }
  return hash;
}

}  // namespace

Result<Plan> make_plan(std::span<const std::string> names, const Choices& choices,
                       const Lifecycle& lifecycle, const SurveyOptions& options) {
  TRY(choices.check());
  TRY(Statuses::define(lifecycle, choices.statuses));
  return make_plan(TRY(find_sources(names)), choices, lifecycle, options);
}

Result<Plan> make_plan(const Sources& sources, const Choices& choices, const Lifecycle& lifecycle,
                       const SurveyOptions& options) {
  const auto statuses =
      std::make_shared<const Statuses>(TRY(Statuses::define(lifecycle, choices.statuses)));
  Plan plan{.left_out = sources.left_out};
  TRY(find_readings(sources, choices, options.threads, plan));
  for (FilePlan& file : plan.files) file.reading.statuses = statuses;

  SharedRefs shared_refs(agree_on_naming_sellers(plan));
  SurveyOptions with_refs = options;
  if (plan.files.size() > 1 && !choices.refs_per_buyer) with_refs.shared_refs = &shared_refs;
  TRY(survey_files(plan.files, choices, with_refs));
  TRY(check_symbols(plan));
  TRY(question_shared_refs(shared_refs, plan));
  list_questions(choices, plan);
  list_tasks(plan);
  plan.fingerprint = fingerprint_of(plan, choices, *statuses);
  return plan;
}

}  // namespace orderbase::importer
