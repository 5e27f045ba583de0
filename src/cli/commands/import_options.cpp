#include "cli/commands/import_options.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/rows/csv_reader.h"

namespace orderbase::cli {
namespace {

Result<std::string> parse_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return "\t";
  if (text == "space") return std::string(importer::kSpaces);
  const auto characters = std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
  if (characters == 1 && is_utf8(text) && text.find_first_of("\"\r\n") == std::string::npos)
    return text;
  return invalid_parameter(
      "--delimiter",
      fmt::format("must be tab, space, or one character other than a quote or a line end, not {}",
                  excerpt(text)));
}

Result<> read_notation(const Arguments& arguments, importer::UserOptions& choices) {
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
       Occurs::kAny},
      {"--set", "FIELD=VALUE", "One value for every row", Occurs::kAny},
      {"--default", "FIELD=VALUE", "A value for empty cells", Occurs::kAny},
      {"--status", "THEIRS=OURS", "Translate a status", Occurs::kAny},
      {"--swap-when", "COLUMN=VALUE", "On such rows buyer and seller change places", Occurs::kAny},
      {"--skip-when", "COLUMN=VALUE", "Leave such rows out", Occurs::kAny},
      {"--status-when", "STATUS:COLUMN=VALUE", "Such orders get that status instead of settling",
       Occurs::kAny},
      {"--ignore", "COLUMN", "Ask nothing about this column", Occurs::kAny},
      {"--ignore-sign", "", "Take amounts without their minus"},
      {"--refs-per-buyer", "", "Each buyer numbers its own orders"},
      {"--encoding", "NAME", "Such as gbk, windows-1252 or utf-16 (default UTF-8)"},
      {"--delimiter", "MARK", "A character, tab, or space for runs of spaces"},
      {"--decimal", "MARK", "What separates decimals: . or ,"},
      {"--date-order", "ORDER", "dmy, mdy or ymd"},
      {"--no-header", "", "No row names the columns: --map them by number"},
      {"--update", "", "Mirror a newer export onto the stored orders"},
      {"--override", "", "Let the orders pass the floors of rules; needs an admin"},
  };
}

Result<importer::UserOptions> choices_of(const Arguments& arguments, const Settings& settings) {
  importer::UserOptions choices{.has_header = !arguments.has("--no-header"),
                                .timezone = settings.timezone,
                                .update = arguments.has("--update"),
                                .overrides = arguments.has("--override")};
  for (const char* flag : {"--map", "--set", "--default", "--status", "--swap-when", "--skip-when",
                           "--status-when", "--ignore"}) {
    for (const std::string& value : arguments.all(flag)) TRY(choices.add({flag, value}));
  }
  for (const char* flag : {"--ignore-sign", "--refs-per-buyer"}) {
    if (arguments.has(flag)) TRY(choices.add({flag}));
  }
  TRY(read_notation(arguments, choices));
  if (Result<> valid = choices.check(); !valid) {
    valid.error().message.insert(0, "--set or --default: ");
    return valid.error();
  }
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
