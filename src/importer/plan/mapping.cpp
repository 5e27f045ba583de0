#include "importer/plan/mapping.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/values/cells.h"
#include "importer/values/scanner.h"

namespace orderbase::importer {

namespace {

// What follows "name": in JSON that cannot be parsed.
std::string_view value_after(std::string_view name, std::string_view json) {
  const std::string key = fmt::format("\"{}\"", name.substr(name.rfind('.') + 1));
  const std::size_t found = json.find(key);
  if (found == std::string_view::npos) return {};
  json.remove_prefix(std::min(json.size(), json.find_first_not_of(": \"", found + key.size())));
  return trimmed(json.substr(0, json.find_first_of("\",}")));
}

bool is_placeholder(std::string_view text) {
  constexpr std::size_t kLongest = 4;
  return !text.empty() && text.size() <= kLongest && !is_digit(text.back()) &&
         is_among(lower_case(text), "- -- --- – — / ? n/a #n/a none null 无");
}

}  // namespace

void Mapping::find_possible_refs(Row& row) const {
  const Origin& ref = origin(Field::kRef);
  if (!ref.column) return;
  if (!ref.parts.empty()) {
    row.possible_refs.push_back("");
    return;
  }
  if (is_json_) {
    row.possible_refs.push_back(value_after(ref.name, row.text));
    return;
  }
  // A stray or missing delimiter may have moved it.
  const std::size_t size = row.cells.size();
  const std::size_t first = *ref.column - std::min(*ref.column, width_ - std::min(width_, size));
  const std::size_t last = *ref.column == 0 ? 0 : *ref.column + (size - std::min(width_, size));
  for (std::size_t i = first; i <= last; ++i) row.possible_refs.push_back(row.cells[i]);
}

bool Mapping::reads(std::size_t column) const {
  const auto is_read_by = [&](const Origin& origin) {
    return origin.column == column ||
           std::ranges::count(origin.parts, std::optional(column), &Part::column) > 0;
  };
  return std::ranges::any_of(origins_, is_read_by) ||
         std::ranges::count(swap_when_, column, &Test::column) > 0 ||
         std::ranges::count(skip_when_, column, &Test::column) > 0;
}

void Mapping::complete(Row& row) const {
  const std::optional<std::size_t> ref = origin(Field::kRef).column;
  if (ref && is_placeholder(row.cells[*ref])) row.cells.set(*ref, "");
  if (!row.fault.empty()) find_possible_refs(row);
  fill_templates(row.cells, /*of_json_item=*/false);
  for (Cells& item : row.items) fill_templates(item, /*of_json_item=*/true);
}

// A template whose columns are all empty is empty.
void Mapping::fill_templates(Cells& cells, bool of_json_item) const {
  for (const Field field : templated_) {
    if (of_json_item != (has_item_array_ && info_of(field).of_item())) continue;
    std::string text;
    bool is_filled = false;
    for (const Part& part : origin(field).parts) {
      text += part.column ? cells[*part.column] : std::string_view(part.text);
      is_filled = is_filled || (part.column && !cells[*part.column].empty());
    }
    cells.set(origin(field).column.value_or(width_), is_filled ? trimmed(text) : "");
  }
}

bool Mapping::is_continuation(const Row& row, const Row& first) const {
  return std::ranges::any_of(all_fields(), [&](const FieldInfo& info) {
    return !info.of_item() && cell(row, info.field).empty() && !cell(first, info.field).empty();
  });
}

std::optional<Decimal> Mapping::likely_number(const Row& row, Field field) const {
  const std::string_view text = cell(row, field);
  if (text.empty() || !row.fault.empty() || info_of(field).kind != Kind::kNumber) return {};
  const DecimalMark mark =
      mark_hint(text) == MarkHint::kComma ? DecimalMark::kComma : DecimalMark::kPoint;
  const Result<Number> number = read_number(text, mark, info_of(field).name);
  return number ? std::optional(number->value) : std::nullopt;
}

}  // namespace orderbase::importer
