#include "cli/output/terminal.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include "base/text.h"

namespace orderbase::cli {
namespace {

using boost::locale::conv::utf_to_utf;

// Drops bytes that are not UTF-8.
std::u32string characters_of(std::string_view text) {
  return utf_to_utf<char32_t>(std::string(text));
}

bool is_control(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069);
}

// Chinese, Japanese and Korean characters and their full-width forms take two columns.
bool is_wide(char32_t c) {
  return (c >= 0x2e80 && c <= 0xd7a3) || (c >= 0xff01 && c <= 0xff60);
}

std::size_t width_of(std::string_view text) {
  const std::u32string characters = characters_of(text);
  return characters.size() + static_cast<std::size_t>(std::ranges::count_if(characters, is_wide));
}

}  // namespace

std::string escape_controls(std::string_view text) {
  std::string shown;
  for (const char32_t c : characters_of(text)) {
    shown += is_control(c) ? fmt::format("\\u{:04x}", static_cast<std::uint32_t>(c))
                           : utf_to_utf<char>(std::u32string(1, c));
  }
  return shown;
}

void print_error(std::string_view message) {
  static_cast<void>(std::fputs(
      fmt::format("orderbase: {}\n", escape_controls(without_passwords(std::string(message))))
          .c_str(),
      stderr));
}

Result<> flush_output() {
  if (std::fflush(stdout) == 0) return {};
  return Error{ErrorCode::kUnavailable,
               "cannot write to standard output: " + std::generic_category().message(errno)};
}

void TextTable::add(std::vector<std::string> row) {
  // The padding is capped, so that one long cell does not push the other rows off the screen.
  constexpr std::size_t kMaxPaddedWidth = 60;
  widths_.resize(std::max(widths_.size(), row.size()));
  for (std::size_t column = 0; column < row.size(); ++column) {
    row[column] = escape_controls(row[column]);
    widths_[column] = std::clamp(width_of(row[column]), widths_[column], kMaxPaddedWidth);
  }
  rows_.push_back(std::move(row));
}

std::string TextTable::to_string() const {
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string& cell = row[column];
      const std::string padding(widths_[column] - std::min(widths_[column], width_of(cell)), ' ');
      const bool right = std::ranges::find(right_aligned_, column) != right_aligned_.end();
      line += right ? fmt::format("{}{}  ", padding, cell) : fmt::format("{}{}  ", cell, padding);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace orderbase::cli
