#include "importer/plan/headings.h"

#include <algorithm>
#include <array>
#include <sstream>
#include <unordered_set>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/plan/fields.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"
#include "importer/values/zones.h"

namespace orderbase::importer {
namespace {

struct Idiom {
  std::string_view word;
  std::string_view beside;  // any of these
  std::string_view means;
};

constexpr auto kIdioms = std::to_array<Idiom>({
    {"name", "lineitemname", "ordernumber"},
    {"itemprice", "amazonorderid quantitypurchased asin", "linetotal"},
});

// Where the last word or the last brackets start, and what is in them.
std::pair<std::size_t, std::string_view> last_remark(std::string_view text) {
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

std::string currency_in(std::string_view remark) {
  std::string upper = upper_case(remark);
  // In lower case, codes such as ALL and TOP are words.
  const bool may_be_code =
      upper == remark || is_among(upper, "USD EUR GBP CNY RMB JPY INR CAD AUD");
  if (may_be_code && !upper.empty() && code_of(upper) == upper) return upper;
  Scanner in(remark);
  const bool is_sign = !take_currency(in).empty() && in.at_end();
  return is_sign && !std::ranges::all_of(remark, is_letter) ? std::string(remark) : "";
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
  const auto [start, remark] = last_remark(text);
  Heading heading{.currency = currency_in(remark), .offset = read_offset(remark)};
  const bool is_understood = !heading.currency.empty() || heading.offset;
  heading.word = lower_case(is_understood ? text.substr(0, start) : text);
  std::erase_if(heading.word,
                [&](char c) { return kPunctuation.find(c) != std::string_view::npos; });
  return heading;
}

void read_in_company(std::span<Heading> headings) {
  for (const Idiom& idiom : kIdioms) {
    const auto is_company = [&](const Heading& other) {
      return is_among(other.word, idiom.beside);
    };
    if (std::ranges::none_of(headings, is_company)) continue;
    for (Heading& heading : headings) {
      if (heading.word == idiom.word) heading.word = idiom.means;
    }
  }
}

bool is_field_heading(std::string_view text) {
  static const std::unordered_set<std::string> kNames = all_names();
  return kNames.contains(Heading::parse(text).word);
}

}  // namespace orderbase::importer
