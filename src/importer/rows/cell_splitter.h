#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "importer/rows/row.h"

namespace orderbase::importer {

// As a delimiter, it stands for a run of any length.
inline constexpr std::string_view kSpaces = " ";

// Divides CSV records into cells, a line at a time. Real exports have quotes that RFC 4180 forbids,
// as in 12" pan, "Big" mug and "say "hi" twice". Those are text. So is \" in a line that is
// valid only if it is.
class CellSplitter {
 public:
  // Gives the part of a cell to keep.
  using Tidy = std::string_view (*)(std::string_view);

  // The delimiter is one character, of any number of bytes.
  CellSplitter(std::string_view delimiter, Tidy tidy)
      : delimiter_(delimiter), splits_at_spaces_(delimiter == kSpaces), tidy_(tidy) {}

  // Returns whether the line completes a record. If not, it ends inside quotes.
  bool feed(const Line& line);

  // Whether a quote was taken for text in or after a cell of several lines. That cell may really
  // be an open quote that ran on to the next row's.
  bool is_doubtful() const { return is_tall_ && has_stray_quote_; }

  // It has one more than kMaxColumns if there were too many.
  Cells take_cells();

 private:
  // Each takes its part from the front of the text. False if that ends inside quotes.
  void skip_padding(std::string_view& text) const;
  bool take_cell(std::string_view& text);
  void take_plain(std::string_view& text);
  bool take_quoted(std::string_view& text);
  bool copy_to_lone_quote(std::string_view& text);

  void add_cell(std::string_view cell);
  std::size_t find_delimiter(std::string_view text) const;
  bool starts_with_delimiter(std::string_view text) const;

  std::string delimiter_;
  bool splits_at_spaces_;
  Tidy tidy_;
  Cells cells_;
  std::size_t last_width_ = 0;
  std::string quoted_;  // grows ahead of need
  std::size_t quoted_size_ = 0;
  bool is_tall_ = false;
  bool has_stray_quote_ = false;
};

}  // namespace orderbase::importer
