#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "importer/input/text_buffer.h"
#include "importer/rows/cell_splitter.h"
#include "importer/rows/row.h"

namespace orderbase::importer {

// Reads CSV one record at a time. A quote that is left open is an error: it would swallow the rows
// after it.
class CsvReader {
 public:
  CsvReader(TextBuffer text, std::string_view delimiter, CellSplitter::Tidy tidy);

  // Nothing at the end. Records without any text in their cells are passed over.
  Result<std::optional<Row>> next();

  Position position() const { return text_.position(); }

  // The cells of a record that has been read before.
  static Cells split(std::string_view record, std::string_view delimiter);

 private:
  Result<Row> read_record(Line line);

  TextBuffer text_;
  bool splits_at_tabs_;
  CellSplitter splitter_;
};

// The text in quotes, as one cell of a CSV file.
std::string quoted_cell(std::string_view text);

}  // namespace orderbase::importer
