#include "importer/plan/choices.h"

#include <fmt/format.h>

#include "base/text.h"

namespace orderbase::importer {
namespace {

Error refusal(Field field, std::string_view problem) {
  return invalid_parameter(info_of(field).name, problem);
}

Result<> check_constant(Field field, std::string_view text, std::optional<DateOrder> date_order) {
  const FieldInfo& info = info_of(field);
  if (field == Field::kRef) return refusal(field, "cannot be a constant: each order needs its own");
  if (info.kind == Kind::kJson) return refusal(field, "must come from a column");
  if (info.kind == Kind::kNumber) TRY(Decimal::parse(text, info.name));
  if (info.kind == Kind::kTime) TRY(read_time(text, {.order = date_order}, info.name));
  return check_name(text, info.name);
}

}  // namespace

Result<> Choices::check() const {
  for (const auto& [field, text] : constants) {
    TRY(check_constant(field, text, date_order));
    const auto mapped = columns.find(field);
    if ((mapped != columns.end() && !mapped->second.empty()) || defaults.contains(field)) {
      return refusal(field, "has --set, so it cannot have --map or --default too");
    }
  }
  for (const auto& [field, text] : defaults) TRY(check_constant(field, text, date_order));
  return {};
}

std::vector<std::string> Choices::named_columns() const {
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
  return names;
}

std::string Choices::to_string() const {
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
  return text + fmt::format("{} {} {} {} {} {} {}", encoding, delimiter.value_or('-'), has_header,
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
