#include "importer/mapping.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/cells.h"

namespace orderbase::importer {
namespace {

template <typename... Args>
Error refusal(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorCode::kInvalidParameter, fmt::format(format, std::forward<Args>(args)...)};
}

Result<> check_constant(Field field, std::string_view text) {
  const FieldInfo& info = info_of(field);
  if (field == Field::kRef) return refusal("ref cannot be a constant: each order needs its own");
  if (info.kind == Kind::kNumber) TRY(read_number(text, {}, info.name));
  if (info.kind == Kind::kTime) TRY(read_time(text, {}, info.name));
  return check_name(text, info.name);
}

std::vector<std::string> unique_names(const Record& header) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const std::string& cell : header.cells) {
    const std::size_t number = names.size() + 1;
    std::string name = cell.empty() ? fmt::format("column {}", number) : cell;
    while (!taken.insert(name).second) name += fmt::format(" ({})", number);
    names.push_back(std::move(name));
  }
  return names;
}

// For a message: the first few, each made safe to print.
std::string listed(const std::vector<std::string>& names, std::string_view separator) {
  constexpr std::size_t kMost = 30;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(names.size(), kMost); ++i) {
    shown.push_back(excerpt(names[i]));
  }
  return fmt::format("{}{}", fmt::join(shown, separator), names.size() > kMost ? "..." : "");
}

// Exports that call their items "line items" call the order's number its name.
std::string usual_names(const FieldInfo& info, const Record& header) {
  const auto is_line_item = [](const std::string& name) { return is_among(name, "lineitemname"); };
  const bool named = info.field == Field::kRef && std::ranges::any_of(header.cells, is_line_item);
  return fmt::format("{}{}", info.usual_names, named ? " name" : "");
}

}  // namespace

Result<> Choices::check() const {
  for (const auto& [field, text] : constants) {
    TRY(check_constant(field, text));
    const auto mapped = columns.find(field);
    if ((mapped != columns.end() && !mapped->second.empty()) || defaults.contains(field)) {
      return refusal("{} has --set, so it cannot have --map or --default too", info_of(field).name);
    }
  }
  for (const auto& [field, text] : defaults) TRY(check_constant(field, text));
  return {};
}

Result<Mapping> Mapping::resolve(const Record& header, const Choices& choices) {
  TRY(choices.check());
  Mapping mapping;
  mapping.column_names_ = unique_names(header);
  TRY(mapping.apply(choices));
  for (const FieldInfo& info : all_fields()) {
    if (!mapping.source(info.field).chosen) TRY(mapping.recognise(info, header));
  }
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    if (!mapping.is_taken(column)) mapping.other_columns_.push_back(column);
  }
  TRY(mapping.check_complete(header));
  return mapping;
}

bool Mapping::has_item_columns() const {
  return std::ranges::any_of(all_fields(), [this](const FieldInfo& info) {
    return info.of_item() && has_column(info.field);
  });
}

std::optional<Decimal> Mapping::number(const Record& row, Field field) const {
  const std::string_view text = cell(row, field);
  if (text.empty() || !fits(row) || info_of(field).kind != Kind::kNumber) return std::nullopt;
  const Result<Decimal> value = read_number(text, {}, info_of(field).name);
  return value ? std::optional(*value) : std::nullopt;
}

std::vector<std::string_view> Mapping::possible_refs(const Record& row) const {
  const std::size_t column = source(Field::kRef).column.value_or(0);
  const std::size_t width = column_names_.size();
  const std::size_t size = row.cells.size();
  const std::size_t first = column - std::min(column, width - std::min(width, size));
  const std::size_t last = column == 0 ? 0 : column + (size - std::min(width, size));
  std::vector<std::string_view> refs;
  for (std::size_t i = first; i <= last; ++i) {
    refs.push_back(i < size ? row.cells[i] : std::string_view());
  }
  return refs;
}

Result<> Mapping::apply(const Choices& choices) {
  for (const FieldInfo& info : all_fields()) source_to_set(info.field).fallback = info.fallback;
  for (const auto& [field, text] : choices.defaults) source_to_set(field).fallback = text;
  for (const auto& [field, text] : choices.constants) {
    source_to_set(field) = {.fallback = text, .chosen = true};
  }
  for (const auto& [field, wanted] : choices.columns) {
    source_to_set(field).chosen = true;
    if (!wanted.empty()) source_to_set(field).column = TRY(find_column(field, wanted));
  }
  return {};
}

// By its exact name, else by its name in any case, else by its number.
Result<std::size_t> Mapping::find_column(Field field, std::string_view wanted) const {
  auto found = std::ranges::find(column_names_, wanted);
  if (found == column_names_.end()) {
    found = std::ranges::find(column_names_, lower_case(wanted), lower_case);
  }
  if (found != column_names_.end()) return static_cast<std::size_t>(found - column_names_.begin());

  const std::uint64_t number = parse_unsigned(wanted).value_or(0);
  if (number >= 1 && number <= column_names_.size()) return number - 1;
  return invalid_parameter(
      "--map", fmt::format("{}: there is no column {}. The columns are {}", info_of(field).name,
                           excerpt(wanted), listed(column_names_, ", ")));
}

Result<> Mapping::recognise(const FieldInfo& info, const Record& header) {
  for (const std::string& names : {usual_names(info, header), std::string(info.vague_names)}) {
    std::vector<std::string> fitting;
    for (std::size_t column = 0; column < header.cells.size(); ++column) {
      if (!is_among(header.cells[column], names) || is_taken(column)) continue;
      fitting.push_back(column_names_[column]);
      source_to_set(info.field).column = column;
    }
    if (fitting.size() == 1) break;
    if (fitting.size() > 1) {
      return refusal("the columns {} each fit {}. Choose one with --map {}=COLUMN",
                     listed(fitting, " and "), info.name, info.name);
    }
  }
  return {};
}

Result<> Mapping::check_complete(const Record& header) const {
  const auto missing = [&](std::string_view what, std::string_view options) {
    return refusal("no column gives the {}. Give {}. The header, on line {}, has {}", what, options,
                   header.line, listed(column_names_, ", "));
  };
  if (!has(Field::kAmount) && !has(Field::kItemTotal) &&
      !(has(Field::kItemQuantity) && has(Field::kItemPrice))) {
    return missing("amount", "--map amount=COLUMN, or both item.quantity and item.price");
  }
  if (!has(Field::kSymbol)) {
    return missing("currency", "--set symbol=USD or the like, or --map symbol=COLUMN");
  }
  return {};
}

bool Mapping::is_taken(std::size_t column) const {
  return std::ranges::any_of(sources_, [&](const Source& one) { return one.column == column; });
}

}  // namespace orderbase::importer
