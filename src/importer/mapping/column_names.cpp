#include "importer/mapping/column_names.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <sstream>
#include <unordered_set>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"
#include "importer/values/zones.h"

namespace orderbase::importer {
namespace {

struct HeadingRule {
  std::string_view word;
  std::string_view beside;  // the rule applies if the file has any of these headings
  std::string_view means;
};

constexpr auto kHeadingRules = std::to_array<HeadingRule>({
    {"name", "lineitemname", "ordernumber"},
    {"itemprice", "amazonorderid quantitypurchased asin", "linetotal"},
});

// Returns the start and the text of the trailing brackets, or else of the last word.
std::pair<std::size_t, std::string_view> last_suffix(std::string_view text) {
  using Brackets = std::pair<std::string_view, std::string_view>;
  for (const auto& [open, close] : {Brackets{"(", ")"}, {"[", "]"}, {"（", "）"}}) {
    const std::size_t start = text.rfind(open);
    if (start == std::string_view::npos || !text.ends_with(close)) continue;
    text.remove_suffix(close.size());
    return {start, trimmed(text.substr(start + open.size()))};
  }
  const std::size_t start = text.find_last_of(" _");
  if (start == std::string_view::npos) return {text.size(), {}};
  return {start, text.substr(start + 1)};
}

std::string currency_in(std::string_view suffix) {
  std::string upper = upper_case(suffix);
  // In lower case, codes such as ALL and TOP are words.
  const bool may_be_code =
      upper == suffix || is_among(upper, "USD EUR GBP CNY RMB JPY INR CAD AUD");
  if (may_be_code && !upper.empty() && code_of(upper) == upper) return upper;
  Scanner in(suffix);
  const bool is_sign = !take_currency(in).empty() && in.at_end();
  return is_sign && !std::ranges::all_of(suffix, is_letter) ? std::string(suffix) : "";
}

std::unordered_set<std::string> all_names() {
  std::unordered_set<std::string> names;
  for (const FieldInfo& info : all_fields()) {
    std::istringstream words(fmt::format("{} {}", info.usual_names, info.vague_names));
    for (std::string word; words >> word;) names.insert(word);
  }
  return names;
}

}  // namespace

Heading Heading::parse(std::string_view text) {
  constexpr std::string_view kPunctuation = " _-./#:*\r\n";
  const auto [start, suffix] = last_suffix(text);
  Heading heading{.currency = currency_in(suffix), .offset = read_offset(suffix)};
  const bool is_understood = !heading.currency.empty() || heading.offset;
  heading.word = lower_case(is_understood ? text.substr(0, start) : text);
  std::erase_if(heading.word,
                [&](char c) { return kPunctuation.find(c) != std::string_view::npos; });
  return heading;
}

void apply_heading_rules(std::span<Heading> headings) {
  for (const HeadingRule& rule : kHeadingRules) {
    const auto triggers_rule = [&](const Heading& other) {
      return is_among(other.word, rule.beside);
    };
    if (std::ranges::none_of(headings, triggers_rule)) continue;
    for (Heading& heading : headings) {
      if (heading.word == rule.word) heading.word = rule.means;
    }
  }
}

bool is_field_heading(std::string_view text) {
  static const std::unordered_set<std::string> kNames = all_names();
  return kNames.contains(Heading::parse(text).word);
}

std::optional<std::size_t> find_namesake(const Layout& layout, Field field) {
  const std::string word = Heading::parse(info_of(field).name).word;
  const auto found = std::ranges::find_if(layout.columns, [&](const Column& column) {
    return !column.of_item && !column.is_nested && Heading::parse(column.heading).word == word;
  });
  if (found == layout.columns.end()) return std::nullopt;
  return found - layout.columns.begin();
}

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
