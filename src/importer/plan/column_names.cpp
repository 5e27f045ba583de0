#include "importer/plan/column_names.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "base/text.h"

namespace orderbase::importer {

Result<std::size_t> find_column(const Layout& layout, std::string_view wanted,
                                std::string_view option, bool of_item) {
  const std::vector<Column>& columns = layout.columns;
  auto found = std::ranges::find(columns, wanted, &Column::name);
  if (found == columns.end()) {
    found = std::ranges::find(columns, lower_case(wanted),
                              [](const Column& column) { return lower_case(column.name); });
  }
  const std::uint64_t number = layout.is_json() ? 0 : parse_unsigned(wanted).value_or(0);
  if (found == columns.end() && number >= 1 && number <= columns.size()) return number - 1;
  if (found == columns.end()) {
    return invalid_parameter(option, fmt::format("names the column {}, but there are only {}",
                                                 excerpt(wanted), list_all_columns(layout)));
  }
  if (found->of_item == of_item) return static_cast<std::size_t>(found - columns.begin());
  return invalid_parameter(
      option, fmt::format("cannot use {} there: an item's fields, and only they, come from {}[]",
                          excerpt(wanted), layout.item_array));
}

std::string option_name(const Layout& layout, std::size_t column) {
  const std::string& name = layout.columns[column].name;
  const bool is_plain =
      check_name(name, "") && name.find('=') == std::string::npos && !name.starts_with('-');
  return is_plain || layout.is_json() ? name : std::to_string(column + 1);
}

std::string list_columns(const Layout& layout, const std::vector<std::size_t>& columns,
                         std::string_view separator) {
  constexpr std::size_t kMost = 30;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(columns.size(), kMost); ++i) {
    shown.push_back(excerpt(layout.columns[columns[i]].name));
  }
  return fmt::format("{}{}", fmt::join(shown, separator), columns.size() > kMost ? "..." : "");
}

std::string list_all_columns(const Layout& layout) {
  std::vector<std::size_t> all(layout.columns.size());
  std::iota(all.begin(), all.end(), 0);
  return list_columns(layout, all, ", ");
}

}  // namespace orderbase::importer
