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
  CsvReader(TextBuffer text, std::string_view delimiter, CellSplitter::CellCleaner clean);

  // Returns nothing at the end. It passes over records whose cells are all empty.
  Result<std::optional<Row>> next();

  Position position() const { return text_.position(); }

  // Splits a record that has been read before.
  static Cells split(std::string_view record, std::string_view delimiter);

 private:
  Result<Row> read_record(Line line);

  TextBuffer text_;
  bool splits_at_tabs_;
  CellSplitter splitter_;
};

// Quotes the text as one CSV cell.
std::string quoted_cell(std::string_view text);

}  // namespace orderbase::importer
