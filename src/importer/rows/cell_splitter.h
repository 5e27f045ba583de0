#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "importer/rows/row.h"

namespace orderbase::importer {

// This delimiter stands for a run of spaces of any length.
inline constexpr std::string_view kSpaces = " ";

// Divides CSV records into cells, a line at a time. Real exports have quotes that RFC 4180 forbids,
// as in 12" pan, "Big" mug and "say "hi" twice". Those are kept as text. So is \" in a line that
// would otherwise be invalid.
//
// libcsv is not used: it took a seventh of an import's processor time, and it has no mode that both
// accepts real exports and notices an open quote.
class CellSplitter {
 public:
  // Returns the part of a cell to keep.
  using CellCleaner = std::string_view (*)(std::string_view);

  // The delimiter is one character, of any number of bytes.
  CellSplitter(std::string_view delimiter, CellCleaner clean)
      : delimiter_(delimiter), splits_at_spaces_(delimiter == kSpaces), clean_(clean) {}

  // Returns whether the line completes a record. If not, it ends inside quotes.
  bool feed(const Line& line);

  // Whether a quote was taken for text in or after a cell of several lines. That cell may really be
  // an unclosed quote that ran into the next row.
  bool may_have_open_quote() const { return is_multiline_ && has_stray_quote_; }

  // Returns kMaxColumns + 1 cells if the record had too many.
  Cells take_cells();

 private:
  // Each consumes its part from the front of the text, and returns false if the line ends inside
  // quotes.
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
  CellCleaner clean_;
  Cells cells_;
  std::size_t last_width_ = 0;
  std::string quoted_;  // a buffer, of which quoted_size_ bytes are used
  std::size_t quoted_size_ = 0;
  bool is_multiline_ = false;
  bool has_stray_quote_ = false;
};

}  // namespace orderbase::importer
