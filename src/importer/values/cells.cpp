#include "importer/values/cells.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/values/scanner.h"

namespace orderbase::importer {
namespace {

constexpr std::array<std::string_view, 8> kPaddingCharacters{
    " ", "\t", "\r", "\n", "\u00A0", "\u3000", "\u200B", "\uFEFF"};

bool is_scientific(std::string_view text) {
  Scanner in(text);
  if (in.digits().size() != 1) return false;
  const bool has_fraction = in.take_any(".,") && !in.digits().empty();
  return in.take_any("Ee") && (in.take("+") || has_fraction) && !in.digits().empty() && in.at_end();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  while (!text.empty() && !(is_plain(text.front()) && is_plain(text.back()))) {
    const std::size_t before = text.size();
    for (const std::string_view space : kPaddingCharacters) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
    if (text.size() == before) break;
  }
  return text;
}

std::string_view content_of(std::string_view cell) {
  const std::string_view text = trimmed(cell);
  if (text.empty() || is_digit(text.front()) || text.front() >= 'a') return text;
  if (text == "NULL" || text == "\\N") return {};
  if (text.starts_with("=\"") && text.find('"', 2) == text.size() - 1) {
    return trimmed(text.substr(2, text.size() - 3));
  }
  if (text.starts_with('`') && text.rfind('`') == 0) return text.substr(1);
  return text;
}

bool is_among(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    const std::string_view first = words.substr(0, words.find(' '));
    if (first == word) return true;
    words.remove_prefix(std::min(words.size(), first.size() + 1));
  }
  return false;
}

bool has_any_of(std::string_view text, std::string_view parts) {
  while (!parts.empty()) {
    const std::string_view first = parts.substr(0, parts.find(' '));
    if (text.find(first) != std::string_view::npos) return true;
    parts.remove_prefix(std::min(parts.size(), first.size() + 1));
  }
  return false;
}

bool is_placeholder(std::string_view text) {
  constexpr std::size_t kLongest = 4;
  if (text.empty() || text.size() > kLongest || is_digit(text.back())) return false;
  return is_among(text, "- -- --- – — n/a N/A #N/A");
}

bool holds_nothing(std::string_view text) {
  constexpr std::size_t kLongestWord = 4;
  if (text.empty()) return true;
  if (text.front() == '0') {
    return text.starts_with("0000-00-00") || text.starts_with("0001-01-01") ||
           text.starts_with("00/00/00") || text.starts_with("00.00.00");
  }
  if (text.size() > kLongestWord || is_digit(text.back())) return false;
  return is_placeholder(text) || is_among(upper_case(text), "NONE NULL NIL NAN NAT NA 无");
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

bool equal_in_any_case(std::string_view one, std::string_view other) {
  return one.size() == other.size() && lower_case(one) == lower_case(other);
}

bool looks_numeric(std::string_view text) {
  const auto digits = std::ranges::count_if(text, is_digit);
  const auto letters = std::ranges::count_if(text, is_letter);
  return digits > 0 && (letters == 0 || digits > letters);
}

Result<> check_identifier(std::string_view text, std::string_view field) {
  if (!is_scientific(text)) return {};
  return bad_value(field, text, "has lost digits in a spreadsheet; export the column as text");
}

Error bad_value(std::string_view field, std::string_view text, std::string_view problem) {
  return invalid_parameter(field, fmt::format("{} {}", excerpt(text), problem));
}

}  // namespace orderbase::importer
