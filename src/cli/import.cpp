#include "importer/import.h"

#include <map>

#include <fmt/format.h>

#include "cli/command.h"
#include "cli/destination.h"
#include "cli/output.h"
#include "cli/progress_log.h"
#include "json/writer.h"
#include "orders/limits.h"

namespace orderbase::cli {
namespace {

using importer::Field;
using importer::Summary;

Error wrong_usage(std::string_view flag, std::string_view problem) {
  return {ErrorCode::kInvalidParameter, fmt::format("{}: {}", flag, problem), std::string(flag)};
}

// The FIELD=TEXT values of a flag.
Result<std::map<Field, std::string>> assignments(const Arguments& arguments,
                                                 std::string_view flag) {
  std::map<Field, std::string> texts;
  for (const std::string& given : arguments.all(flag)) {
    const std::size_t equals = given.find('=');
    if (equals == std::string::npos) {
      return wrong_usage(flag, fmt::format("{} must start with a field and =", excerpt(given)));
    }
    const std::string name = given.substr(0, equals);
    const Result<Field> field = importer::field_named(name);
    if (!field) return wrong_usage(flag, field.error().message);
    if (!texts.emplace(*field, given.substr(equals + 1)).second) {
      return wrong_usage(flag, name + " is given twice");
    }
  }
  return texts;
}

Result<importer::Choices> choices_of(const Arguments& arguments) {
  importer::Choices choices;
  choices.columns = TRY(assignments(arguments, "--map"));
  choices.constants = TRY(assignments(arguments, "--set"));
  choices.defaults = TRY(assignments(arguments, "--default"));
  const Result<> valid = choices.check();
  if (!valid) return wrong_usage("--set or --default", valid.error().message);
  return choices;
}

Result<char> parse_delimiter(std::string_view text) {
  constexpr std::string_view kAllowed = "\t!#$%&*+,/:;<=>?@\\^`|~";
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() == 1 && kAllowed.find(text.front()) != std::string_view::npos) return text[0];
  return invalid_parameter(
      "--delimiter", fmt::format("must be tab or a mark such as , ; or |, not {}", excerpt(text)));
}

Result<importer::Options> import_options(const Arguments& arguments, const Settings& settings) {
  importer::Options options{.file = arguments.text("FILE").value_or(""),
                            .timezone = settings.timezone,
                            .lifecycle = settings.lifecycle,
                            .rejects = arguments.text("--rejects"),
                            .max_held_bytes = settings.memory.import_bytes};
  options.store_has_this_lifecycle = TRY(works_on_folder(settings));
  options.choices = TRY(choices_of(arguments));
  options.batch_orders =
      TRY(arguments.number("--batch", {1, kMaxBatchOrders}, options.batch_orders));
  if (const auto text = arguments.text("--delimiter")) {
    options.delimiter = TRY(parse_delimiter(*text));
  }
  return options;
}

// Empty for a field that gets no value.
std::string describe_source(const importer::Mapping& mapping, Field field) {
  const auto& [column, fallback, chosen] = mapping.source(field);
  if (column) {
    return fmt::format("column {}{}", excerpt(mapping.column_names()[*column]),
                       fallback.empty() ? "" : ", or if empty " + excerpt(fallback));
  }
  if (!fallback.empty()) return "always " + excerpt(fallback);
  if (field == Field::kRef) return "made from the file's content and the row's position";
  if (field == Field::kAmount) return "the sum of the items";
  if (field == Field::kCreatedAt) return "the time of the import";
  return "";
}

std::string text_of(const importer::Mapping& mapping) {
  TextTable table;
  for (const importer::FieldInfo& info : importer::all_fields()) {
    const std::string source = describe_source(mapping, info.field);
    if (!source.empty()) table.add({"", std::string(info.name), source});
  }
  std::vector<std::string> others;
  for (const std::size_t column : mapping.other_columns()) {
    others.push_back(excerpt(mapping.column_names()[column]));
  }
  if (!others.empty()) table.add({"", "detail", fmt::to_string(fmt::join(others, ", "))});
  return table.to_string();
}

std::string text_of(const Summary& summary) {
  TextTable table({1});
  table.add({"Rows read", std::to_string(summary.rows)});
  table.add({"Rows rejected", std::to_string(summary.rejected)});
  table.add({"Rows skipped", std::to_string(summary.skipped)});
  table.add({"Orders created", std::to_string(summary.created)});
  table.add({"Orders that existed", std::to_string(summary.exists)});
  for (const auto& [symbol, total] : summary.totals) {
    table.add({"Total", total.to_string(), symbol});
  }
  return table.to_string();
}

std::string json_of(const Summary& summary) {
  std::string text;
  json::Writer out(text);
  out.begin_object();
  out.key("rows").number(summary.rows);
  out.key("created").number(summary.created);
  out.key("exists").number(summary.exists);
  out.key("updated").number(summary.updated);
  out.key("rejected").number(summary.rejected);
  out.key("skipped").number(summary.skipped);
  out.key("totals").begin_object();
  for (const auto& [symbol, total] : summary.totals) out.escaped_key(symbol).decimal(total);
  out.end_object().end_object();
  return text + '\n';
}

void report_rejects(const Summary& summary, const std::optional<std::string>& rejects_file) {
  if (rejects_file) {
    print_error(
        fmt::format("the rejected rows are in {}. Fix them there and import that file "
                    "with the same options",
                    *rejects_file));
    return;
  }
  for (const std::string& reason : summary.first_reasons) print_error("rejected: " + reason);
  print_error("to get every rejected row with its reason, run again with --rejects FILE");
}

Result<Exit> import_file(const Arguments& arguments, const Settings& settings) {
  const auto job = TRY(importer::Import::prepare(TRY(import_options(arguments, settings))));
  const Destination destination = TRY(Destination::open(settings, IfMissing::kCreate));
  fmt::print(stderr, "Importing {} rows as\n{}", job.rows(), text_of(job.mapping()));

  ProgressLog progress(job.rows(), "rows");
  const Result<Summary> summary =
      job.run(destination.writer(), [&](const Summary& so_far) { progress.reached(so_far.rows); });
  if (!summary) {
    print_error(summary.error().message);
    print_error("the import stopped. Running it again stores the rest, and nothing twice");
    return Exit::kFailed;
  }
  if (summary->rejected > 0) report_rejects(*summary, arguments.text("--rejects"));
  fmt::print("{}", arguments.has("--json") ? json_of(*summary) : text_of(*summary));
  return summary->rejected == 0 ? Exit::kDone : Exit::kFoundFaults;
}

}  // namespace

Subcommand import_command() {
  return {.name = "import",
          .summary = "Load orders from a CSV file",
          .examples = {"orderbase import sales.csv --set symbol=GBP --rejects rejects.csv",
                       "orderbase import sales.csv --data ./orders --map 'buyer=Bill to'"},
          .flags =
              {
                  {"FILE", "", "UTF-8 text with a header; an order or an item a row", Times::kOnce},
                  {"--map", "FIELD=COLUMN", "A field's column, by name or number; FIELD= for none",
                   Times::kAny},
                  {"--set", "FIELD=VALUE", "One value for every row", Times::kAny},
                  {"--default", "FIELD=VALUE", "A value for empty cells", Times::kAny},
                  {"--delimiter", "MARK", "A character, or tab (default the one in the header)"},
                  {"--rejects", "FILE", "Write the rejected rows here, with line and reason"},
                  {"--batch", "N", "The most orders in one write (default 1000)"},
                  kJsonFlag,
              },
          .settings = {"server", "data", "memory", "timezone"},
          .run = import_file};
}

}  // namespace orderbase::cli
