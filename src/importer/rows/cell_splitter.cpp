#include "importer/rows/cell_splitter.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

namespace orderbase::importer {
namespace {

bool is_padding(char c) {
  return c == ' ' || c == '\t';
}

enum class Quoting : std::uint8_t { kValid, kOpen, kInvalid };

// Judges the line's quotes by RFC 4180.
Quoting quoting_of(std::string_view line, std::string_view delimiter) {
  for (std::size_t open = line.find('"'); open != std::string_view::npos; open = line.find('"')) {
    if (open > 0 && !line.substr(0, open).ends_with(delimiter)) return Quoting::kInvalid;
    for (line.remove_prefix(open); line.starts_with('"');) {
      const std::size_t close = line.find('"', 1);
      if (close == std::string_view::npos) return Quoting::kOpen;
      line.remove_prefix(close + 1);
    }
    if (!line.empty() && !line.starts_with(delimiter)) return Quoting::kInvalid;
  }
  return Quoting::kValid;
}

// Rewrites each \" as a doubled quote, if the line is valid only that way. A line with a path that
// ends in a backslash, or with JSON's \"" in a cell, is valid as written and stays so.
std::optional<std::string> without_escapes(std::string_view line, std::string_view delimiter) {
  if (line.find("\\\"") == std::string_view::npos) return std::nullopt;
  const Quoting as_written = quoting_of(line, delimiter);
  if (as_written == Quoting::kValid) return std::nullopt;
  // In a cell of several lines, JSON's \"" would pass for an escaped quote and a closing one.
  if (as_written == Quoting::kOpen && line.find("\"\"") < line.find("\\\"")) return std::nullopt;
  std::string plain;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::string_view pair = line.substr(i, 2);
    if (pair == "\\\"") plain += '"';
    if (pair == "\\\"" || pair == "\\\\") ++i;
    plain += line[i];
  }
  if (quoting_of(plain, delimiter) != Quoting::kValid) return std::nullopt;
  return plain;
}

}  // namespace

bool CellSplitter::feed(const Line& line) {
  const std::optional<std::string> plain =
      is_multiline_ ? std::nullopt : without_escapes(line.text, delimiter_);
  std::string_view text = plain ? *plain : line.text;
  if (!is_multiline_) cells_.reserve(last_width_, text.size());
  const std::size_t room = quoted_size_ + text.size() + line.end.size();
  if (quoted_.size() < room) quoted_.resize(2 * room);

  bool is_closed = is_multiline_ ? take_quoted(text) : take_cell(text);
  while (is_closed && !text.empty()) {
    text.remove_prefix(delimiter_.size());
    is_closed = take_cell(text);
  }
  if (is_closed) return true;
  quoted_size_ += line.end.copy(&quoted_[quoted_size_], line.end.size());
  is_multiline_ = true;
  return false;
}

Cells CellSplitter::take_cells() {
  last_width_ = cells_.size();
  is_multiline_ = has_stray_quote_ = false;
  return std::exchange(cells_, {});
}

void CellSplitter::skip_padding(std::string_view& text) const {
  while (!text.empty() && is_padding(text.front()) &&
         (text.front() != delimiter_.front() || splits_at_spaces_)) {
    text.remove_prefix(1);
  }
}

bool CellSplitter::take_cell(std::string_view& text) {
  skip_padding(text);
  if (text.starts_with('"')) {
    if (!is_multiline_) has_stray_quote_ = false;
    std::string_view inside = text.substr(1);
    if (take_quoted(inside)) {
      text = inside;
      return true;
    }
    const auto quotes = std::ranges::count(text.substr(0, find_delimiter(text)), '"');
    if (!has_stray_quote_ || quotes % 2 == 1) return false;
    quoted_size_ = 0;
  }
  if (!text.empty() || !splits_at_spaces_) take_plain(text);
  return true;
}

void CellSplitter::take_plain(std::string_view& text) {
  std::string_view cell = text.substr(0, find_delimiter(text));
  text.remove_prefix(cell.size());
  while (!cell.empty() && is_padding(cell.back())) cell.remove_suffix(1);
  if (is_multiline_ && cell.find('"') != std::string_view::npos) has_stray_quote_ = true;
  add_cell(cell);
}

// Only a quote at the end of a cell closes it.
bool CellSplitter::take_quoted(std::string_view& text) {
  while (copy_to_lone_quote(text)) {
    std::string_view after = text;
    if (!splits_at_spaces_) skip_padding(after);
    if (after.empty() || starts_with_delimiter(after)) {
      text = after;
      add_cell({quoted_.data(), std::exchange(quoted_size_, 0)});
      return true;
    }
    quoted_[quoted_size_++] = '"';
    has_stray_quote_ = true;
  }
  return false;
}

// Copies up to a quote that is not doubled, and turns each doubled quote into one. JSON in a cell
// has a quote every few bytes, so memchr() or a branch for each quote would be slower.
bool CellSplitter::copy_to_lone_quote(std::string_view& text) {
  char* out = &quoted_[quoted_size_];
  unsigned is_unpaired = 0;  // 1 if the previous byte was a quote without a partner
  const char* next = text.begin();
  for (const char* end = text.end(); next != end; ++next) {
    const unsigned is_quote = *next == '"' ? 1 : 0;
    if (is_unpaired > is_quote) break;
    is_unpaired ^= is_quote;
    *out = *next;
    out += 1 - is_unpaired;
  }
  text.remove_prefix(next - text.begin());
  quoted_size_ = out - quoted_.data();
  return is_unpaired != 0;
}

std::size_t CellSplitter::find_delimiter(std::string_view text) const {
  return delimiter_.size() == 1 ? text.find(delimiter_.front()) : text.find(delimiter_);
}

bool CellSplitter::starts_with_delimiter(std::string_view text) const {
  return text.starts_with(delimiter_.front()) &&
         (delimiter_.size() == 1 || text.starts_with(delimiter_));
}

void CellSplitter::add_cell(std::string_view cell) {
  if (cells_.size() <= kMaxColumns) cells_.push_back(clean_ != nullptr ? clean_(cell) : cell);
}

}  // namespace orderbase::importer
