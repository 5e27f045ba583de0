#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "importer/input/text_buffer.h"
#include "importer/rows/row.h"

namespace orderbase::importer {

// As a delimiter, it stands for a run of any length.
inline constexpr char kSpaces = ' ';

// Reads CSV one record at a time. A quote inside an unquoted cell is text, as real exports need,
// but a quote that is left open is an error: it would swallow the rows after it.
class CsvReader {
 public:
  // Gives the part of a cell to keep.
  using Tidy = std::string_view (*)(std::string_view);

  CsvReader(TextBuffer text, char delimiter, Tidy tidy);
  CsvReader(CsvReader&&) noexcept;
  CsvReader& operator=(CsvReader&&) noexcept;
  ~CsvReader();

  // Nothing at the end. Records without any text in their cells are passed over.
  Result<std::optional<Row>> next();

  Position position() const { return text_.position(); }

  // The cells of a record that has been read before.
  static Cells split(std::string_view record, char delimiter);

 private:
  class Parser;

  Result<Row> read_record(Line line);

  TextBuffer text_;
  char delimiter_;
  std::unique_ptr<Parser> parser_;
};

// The text in quotes, as one cell of a CSV file.
std::string quoted_cell(std::string_view text);

}  // namespace orderbase::importer
