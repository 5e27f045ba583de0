#include "importer/mapping/user_options.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/values/lists.h"
#include "importer/values/meanings.h"
#include "importer/values/scanner.h"

namespace orderbase::importer {
namespace {

Error field_error(Field field, std::string_view problem) {
  return invalid_parameter(info_of(field).name, problem);
}

Result<> check_constant(Field field, std::string_view text, std::optional<DateOrder> date_order) {
  const FieldInfo& info = info_of(field);
  if (field == Field::kRef)
    return field_error(field, "cannot be a constant: each order needs its own");
  if (info.type == FieldType::kJson) return field_error(field, "must come from a column");
  if (field == Field::kLegs) TRY(legs_in(text));
  if (field == Field::kTags) TRY(tags_in(text));
  if (info.type == FieldType::kList && !text.empty()) return {};
  if (info.type == FieldType::kFlag) TRY(read_flag(text, info.name));
  if (info.type == FieldType::kNumber) TRY(Decimal::parse(text, info.name));
  if (info.type == FieldType::kTime) TRY(read_time(text, {.order = date_order}, info.name));
  return check_name(text, info.name);
}

Error option_error(const Option& option, std::string_view problem) {
  return {ErrorCode::kInvalidParameter, fmt::format("{}: {}", option.flag, problem), option.flag};
}

// Splits LEFT=RIGHT.
Result<Condition> pair_in(std::string_view text, const Option& option) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0 || !is_utf8(text))
    return option_error(option, fmt::format("{} must start with a name and =", excerpt(text)));
  return Condition{std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

Result<> assign(const Option& option, std::map<Field, std::string>& texts) {
  const auto [name, text] = TRY(pair_in(option.value, option));
  const Result<Field> field = field_named(name);
  if (!field) return option_error(option, field.error().message);
  if (!texts.emplace(*field, text).second) return option_error(option, name + " is given twice");
  return {};
}

Result<StatusCondition> status_condition_in(const Option& option) {
  const std::size_t colon = option.value.find(':');
  if (colon == 0 || colon >= option.value.find('='))
    return option_error(option,
                        fmt::format("{} must start with a status and :", excerpt(option.value)));
  return StatusCondition{option.value.substr(0, colon),
                         TRY(pair_in(std::string_view(option.value).substr(colon + 1), option))};
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_digit(c) || is_letter(c) || (c & 0x80) != 0 ||
           std::string_view("=._-/:+@").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

}  // namespace

std::string shell_words(const std::vector<Option>& options) {
  std::vector<std::string> words;
  for (const auto& [flag, value] : options) {
    words.push_back(flag);
    if (!value.empty()) words.push_back(shell_word(value));
  }
  return fmt::to_string(fmt::join(words, " "));
}

Result<> UserOptions::add(const Option& option) {
  const std::string& flag = option.flag;
  if (flag == "--map") return assign(option, columns);
  if (flag == "--set") return assign(option, constants);
  if (flag == "--default") return assign(option, defaults);
  if (flag == "--status") {
    const auto [theirs, ours] = TRY(pair_in(option.value, option));
    if (!statuses.emplace(theirs, ours).second)
      return option_error(option, theirs + " is given twice");
  }
  if (flag == "--swap-when") swap_when.push_back(TRY(pair_in(option.value, option)));
  if (flag == "--skip-when") skip_when.push_back(TRY(pair_in(option.value, option)));
  if (flag == "--status-when") status_when.push_back(TRY(status_condition_in(option)));
  if (flag == "--ignore") ignored.push_back(option.value);
  if (flag == "--ignore-sign") ignores_sign = true;
  if (flag == "--refs-per-buyer") refs_per_buyer = true;
  return {};
}

Result<> UserOptions::check() const {
  for (const auto& [field, text] : constants) {
    TRY(check_constant(field, text, date_order));
    const auto mapped = columns.find(field);
    if ((mapped != columns.end() && !mapped->second.empty()) || defaults.contains(field)) {
      return field_error(field, "has --set, so it cannot have --map or --default too");
    }
  }
  for (const auto& [field, text] : defaults) TRY(check_constant(field, text, date_order));
  return {};
}

std::vector<std::string> UserOptions::named_columns() const {
  std::vector<std::string> names;
  for (const auto& [field, wanted] : columns) {
    if (!wanted.empty()) names.push_back(wanted);
    for (const TemplatePart& part : parse_template(wanted)) {
      if (part.is_column) names.push_back(part.text);
    }
  }
  for (const auto* conditions : {&swap_when, &skip_when}) {
    for (const Condition& condition : *conditions) names.push_back(condition.column);
  }
  for (const StatusCondition& rule : status_when) names.push_back(rule.condition.column);
  return names;
}

std::string UserOptions::to_string() const {
  std::string text;
  const auto add = [&](std::string_view option, std::string_view name, std::string_view value) {
    text += fmt::format("{} {}:{} {}:{}\n", option, name.size(), name, value.size(), value);
  };
  for (const auto& [field, value] : columns) add("map", info_of(field).name, value);
  for (const auto& [field, value] : constants) add("set", info_of(field).name, value);
  for (const auto& [field, value] : defaults) add("default", info_of(field).name, value);
  for (const auto& [theirs, ours] : statuses) add("status", theirs, ours);
  for (const auto& [column, value] : swap_when) add("swap", column, value);
  for (const auto& [column, value] : skip_when) add("skip", column, value);
  for (const auto& [status, condition] : status_when)
    add(status + " when", condition.column, condition.value);
  return text + fmt::format("{} {} {} {} {} {} {} {} {}", ignores_sign, refs_per_buyer, encoding,
                            delimiter.value_or("auto"), has_header,
                            decimal_mark ? static_cast<char>(*decimal_mark) : '-',
                            date_order ? static_cast<int>(*date_order) : -1, timezone.name(),
                            update);
}

std::vector<TemplatePart> parse_template(std::string_view text) {
  std::vector<TemplatePart> parts;
  while (!text.empty()) {
    const std::size_t open = text.find('{');
    const std::size_t close = text.find('}', open);
    if (close == std::string_view::npos) break;
    if (open > 0) parts.push_back({std::string(text.substr(0, open))});
    parts.push_back({std::string(text.substr(open + 1, close - open - 1)), true});
    text.remove_prefix(close + 1);
  }
  if (!text.empty()) parts.push_back({std::string(text)});
  return parts;
}

}  // namespace orderbase::importer
