#include "importer/mapping/mapping.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"
#include "importer/values/scanner.h"

namespace orderbase::importer {

namespace {

// Finds a member's value by text search, in JSON that cannot be parsed.
std::string_view value_after(std::string_view name, std::string_view json) {
  const std::string key = fmt::format("\"{}\"", name.substr(name.rfind('.') + 1));
  const std::size_t found = json.find(key);
  if (found == std::string_view::npos) return {};
  json.remove_prefix(std::min(json.size(), json.find_first_not_of(": \"", found + key.size())));
  return trimmed(json.substr(0, json.find_first_of("\",}")));
}

bool stands_for_no_ref(std::string_view text) {
  constexpr std::size_t kLongest = 4;
  return !text.empty() && text.size() <= kLongest && !is_digit(text.back()) &&
         (is_placeholder(text) || is_among(lower_case(text), "/ ? n/a #n/a none null 无"));
}

// Orderbase's CSV export puts an apostrophe before a cell that a spreadsheet would run or round.
bool has_spreadsheet_guard(std::string_view text) {
  return text.starts_with('\'') && text.find_first_of("=+-@0123456789") == 1;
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
  // An extra or a missing delimiter may have moved the order number to a neighbouring column.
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
  const auto reads_it = [&](const StatusRule& rule) { return rule.predicate.column == column; };
  return std::ranges::any_of(origins_, is_read_by) || std::ranges::any_of(status_when_, reads_it) ||
         std::ranges::count(swap_when_, column, &Predicate::column) > 0 ||
         std::ranges::count(skip_item_when_, column, &Predicate::column) > 0 ||
         std::ranges::count(skip_when_, column, &Predicate::column) > 0;
}

bool Mapping::Predicate::matches(std::string_view cell) const {
  if (value.empty()) return holds_nothing(cell) != is_negated;
  // An empty cell matches neither =0 nor !=0, since its number is unknown.
  if (value == "0" && holds_nothing(cell)) return false;
  const auto is_zero = [cell] {
    const std::optional<Number> number = importer::likely_number(cell);
    return number && number->value.is_zero();
  };
  return (equal_in_any_case(cell, value) || (value == "0" && is_zero())) != is_negated;
}

bool Mapping::skips_item(const Cells& item) const {
  return std::ranges::any_of(skip_item_when_, [&](const Predicate& predicate) {
    return predicate.matches(item[predicate.column]);
  });
}

bool Mapping::skips_all_items(const Row& row) const {
  return !row.items.empty() &&
         std::ranges::all_of(row.items, [&](const Cells& item) { return skips_item(item); });
}

void Mapping::complete(Row& row) const {
  if (!skip_item_when_.empty() && !skips_all_items(row))
    std::erase_if(row.items, [&](const Cells& item) { return skips_item(item); });
  clean(row.cells);
  if (!row.fault.empty()) find_possible_refs(row);
  fill_templates(row.cells, /*of_json_item=*/false);
  for (Cells& item : row.items) fill_templates(item, /*of_json_item=*/true);
}

void Mapping::clean(Cells& cells) const {
  if (is_own_export_) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (has_spreadsheet_guard(cells[column]))
        cells.set(column, std::string(cells[column].substr(1)));
    }
    return;
  }
  const std::optional<std::size_t> ref = origin(Field::kRef).column;
  if (ref && stands_for_no_ref(cells[*ref])) cells.set(*ref, "");
  for (const std::size_t column : optional_columns_) {
    if (is_placeholder(cells[column])) cells.set(column, "");
  }
  const std::string_view symbol = cell(cells, Field::kSymbol);
  if (symbol.size() != 3 || std::ranges::none_of(symbol, [](char c) { return c >= 'a'; })) return;
  if (const std::string code = upper_case(symbol); is_iso_code(code))
    cells.set(origin(Field::kSymbol).column.value(), code);
}

std::string_view Mapping::cell(const Rows& rows, Field field) const {
  const std::optional<std::size_t>& column = origin(field).column;
  return column ? first_filled(rows, *column) : std::string_view();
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
  if (text.empty() || !row.fault.empty() || info_of(field).type != FieldType::kNumber) return {};
  std::optional<Number> number = importer::likely_number(text);
  return number ? std::optional(std::move(number->value)) : std::nullopt;
}

std::string_view first_filled(const Rows& rows, std::size_t column) {
  for (const Row& row : rows) {
    if (const std::string_view cell = row.cells[column]; !cell.empty()) return cell;
  }
  return {};
}

}  // namespace orderbase::importer
