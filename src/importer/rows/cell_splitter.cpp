#include "importer/rows/cell_splitter.h"

#include <algorithm>
#include <utility>

namespace orderbase::importer {
namespace {

bool is_padding(char c) {
  return c == ' ' || c == '\t';
}

}  // namespace

bool CellSplitter::feed(const Line& line) {
  std::string_view text = line.text;
  if (!is_tall_) cells_.reserve(last_width_, text.size());
  const std::size_t room = quoted_size_ + text.size() + line.end.size();
  if (quoted_.size() < room) quoted_.resize(2 * room);

  bool is_closed = is_tall_ ? take_quoted(text) : take_cell(text);
  while (is_closed && !text.empty()) {
    text.remove_prefix(1);
    is_closed = take_cell(text);
  }
  if (is_closed) return true;
  quoted_size_ += line.end.copy(&quoted_[quoted_size_], line.end.size());
  is_tall_ = true;
  return false;
}

Cells CellSplitter::take_cells() {
  last_width_ = cells_.size();
  is_tall_ = has_stray_quote_ = false;
  return std::exchange(cells_, {});
}

void CellSplitter::skip_padding(std::string_view& text) const {
  while (!text.empty() && is_padding(text.front()) &&
         (text.front() != delimiter_ || delimiter_ == kSpaces)) {
    text.remove_prefix(1);
  }
}

bool CellSplitter::take_cell(std::string_view& text) {
  skip_padding(text);
  if (text.starts_with('"')) {
    if (!is_tall_) has_stray_quote_ = false;
    std::string_view inside = text.substr(1);
    if (take_quoted(inside)) {
      text = inside;
      return true;
    }
    const auto quotes = std::ranges::count(text.substr(0, text.find(delimiter_)), '"');
    if (!has_stray_quote_ || quotes % 2 == 1) return false;
    quoted_size_ = 0;
  }
  if (!text.empty() || delimiter_ != kSpaces) take_plain(text);
  return true;
}

void CellSplitter::take_plain(std::string_view& text) {
  std::string_view cell = text.substr(0, text.find(delimiter_));
  text.remove_prefix(cell.size());
  while (!cell.empty() && is_padding(cell.back())) cell.remove_suffix(1);
  if (is_tall_ && cell.find('"') != std::string_view::npos) has_stray_quote_ = true;
  add_cell(cell);
}

// Only a quote at the end of a cell closes it.
bool CellSplitter::take_quoted(std::string_view& text) {
  while (copy_to_lone_quote(text)) {
    std::string_view after = text;
    if (delimiter_ != kSpaces) skip_padding(after);
    if (after.empty() || after.front() == delimiter_) {
      text = after;
      add_cell({quoted_.data(), std::exchange(quoted_size_, 0)});
      return true;
    }
    quoted_[quoted_size_++] = '"';
    has_stray_quote_ = true;
  }
  return false;
}

// A doubled quote becomes one. JSON in a cell has one every few bytes, which is too often for
// memchr() or for a branch.
bool CellSplitter::copy_to_lone_quote(std::string_view& text) {
  char* out = &quoted_[quoted_size_];
  unsigned is_unpaired = 0;  // the byte before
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

void CellSplitter::add_cell(std::string_view cell) {
  if (cells_.size() <= kMaxColumns) cells_.push_back(tidy_ != nullptr ? tidy_(cell) : cell);
}

}  // namespace orderbase::importer
