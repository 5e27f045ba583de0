#include "cli/import_options.h"

#include <map>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/rows/csv_reader.h"

namespace orderbase::cli {
namespace {

using importer::Condition;
using importer::Field;

Error wrong_usage(std::string_view flag, std::string_view problem) {
  return {ErrorCode::kInvalidParameter, fmt::format("{}: {}", flag, problem), std::string(flag)};
}

// The LEFT=RIGHT values of a flag.
Result<std::vector<Condition>> pairs_of(const Arguments& arguments, std::string_view flag) {
  std::vector<Condition> pairs;
  for (const std::string& given : arguments.all(flag)) {
    const std::size_t equals = given.find('=');
    if (equals == std::string::npos || equals == 0 || !is_utf8(given)) {
      return wrong_usage(flag, fmt::format("{} must start with a name and =", excerpt(given)));
    }
    pairs.push_back({given.substr(0, equals), given.substr(equals + 1)});
  }
  return pairs;
}

Result<std::map<Field, std::string>> assignments(const Arguments& arguments,
                                                 std::string_view flag) {
  std::map<Field, std::string> texts;
  for (const auto& [name, text] : TRY(pairs_of(arguments, flag))) {
    const Result<Field> field = importer::field_named(name);
    if (!field) return wrong_usage(flag, field.error().message);
    if (!texts.emplace(*field, text).second) return wrong_usage(flag, name + " is given twice");
  }
  return texts;
}

Result<char> parse_delimiter(std::string_view text) {
  constexpr std::string_view kAllowed = "\t !#$%&*+,/:;<=>?@\\^`|~\x01\x1f";
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return importer::kSpaces;
  if (text.size() == 1 && kAllowed.find(text.front()) != std::string_view::npos) return text[0];
  return invalid_parameter(
      "--delimiter",
      fmt::format("must be tab, space or a mark such as , ; or |, not {}", excerpt(text)));
}

Result<> read_notation(const Arguments& arguments, importer::Choices& choices) {
  if (const auto name = arguments.text("--encoding"))
    choices.encoding = TRY(importer::encoding_named(*name));
  if (const auto text = arguments.text("--delimiter"))
    choices.delimiter = TRY(parse_delimiter(*text));
  if (const auto mark = arguments.text("--decimal")) {
    if (mark != "." && mark != ",") return invalid_parameter("--decimal", "must be . or ,");
    choices.decimal_mark = static_cast<importer::DecimalMark>(mark->front());
  }
  if (const auto name = arguments.text("--date-order")) {
    choices.date_order = importer::date_order_named(*name);
    if (!choices.date_order) return invalid_parameter("--date-order", "must be dmy, mdy or ymd");
  }
  return {};
}

}  // namespace

std::vector<Flag> choice_flags() {
  return {
      {"--map", "FIELD=COLUMN", "A name, a number, a JSON path or \"{A} {B}\"; FIELD= for none",
       Times::kAny},
      {"--set", "FIELD=VALUE", "One value for every row", Times::kAny},
      {"--default", "FIELD=VALUE", "A value for empty cells", Times::kAny},
      {"--status", "THEIRS=OURS", "Translate a status", Times::kAny},
      {"--swap-when", "COLUMN=VALUE", "On such rows buyer and seller change places", Times::kAny},
      {"--skip-when", "COLUMN=VALUE", "Leave such rows out", Times::kAny},
      {"--encoding", "NAME", "Such as gbk, windows-1252 or utf-16 (default UTF-8)"},
      {"--delimiter", "MARK", "A character, tab, or space for runs of spaces"},
      {"--decimal", "MARK", "What separates decimals: . or ,"},
      {"--date-order", "ORDER", "dmy, mdy or ymd"},
      {"--no-header", "", "No row names the columns: --map them by number"},
      {"--update", "", "Mirror a newer export onto the stored orders"},
  };
}

Result<importer::Choices> choices_of(const Arguments& arguments, const Settings& settings) {
  importer::Choices choices{.has_header = !arguments.has("--no-header"),
                            .timezone = settings.timezone,
                            .update = arguments.has("--update")};
  choices.columns = TRY(assignments(arguments, "--map"));
  choices.constants = TRY(assignments(arguments, "--set"));
  choices.defaults = TRY(assignments(arguments, "--default"));
  choices.swap_when = TRY(pairs_of(arguments, "--swap-when"));
  choices.skip_when = TRY(pairs_of(arguments, "--skip-when"));
  for (const auto& [theirs, ours] : TRY(pairs_of(arguments, "--status"))) {
    if (!choices.statuses.emplace(theirs, ours).second)
      return wrong_usage("--status", theirs + " is given twice");
  }
  TRY(read_notation(arguments, choices));
  const Result<> valid = choices.check();
  if (!valid) return wrong_usage("--set or --default", valid.error().message);
  return choices;
}

std::vector<Flag> pace_flags() {
  return {{"--batch", "N", "The most orders in one write to a shard (default 1000)"},
          {"--writers", "N", "The most writes at once to a database, of all workers (default 16)"},
          {"--rate", "N", "The most orders a second, of all workers (default 0: no limit)"}};
}

Result<importer::PaceChange> pace_change_of(const Arguments& arguments) {
  importer::PaceChange change;
  for (std::size_t i = 0; i < change.size(); ++i) {
    const importer::PaceSetting& setting = importer::kPaceSettings[i];
    const std::string flag = fmt::format("--{}", setting.name);
    if (arguments.has(flag))
      change[i] = TRY(arguments.number(flag, {setting.least, setting.most}, 0));
  }
  return change;
}

}  // namespace orderbase::cli
