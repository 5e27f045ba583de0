#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "importer/line_reader.h"

namespace orderbase::importer {

inline constexpr std::size_t kMaxRecordBytes = std::size_t{2} << 20;
inline constexpr std::size_t kMaxColumns = 10'000;

struct Record {
  std::uint64_t line = 0;  // where it starts, from 1
  std::string text;        // as in the file, without the last line end
  std::vector<std::string> cells;

  std::size_t memory_bytes() const {
    return sizeof(Record) + 2 * text.size() + cells.capacity() * sizeof(std::string);
  }
};

// Reads CSV one record at a time. A quote inside an unquoted cell is text, as real exports need,
// but a quote that is left open is an error: it would swallow the rows after it.
class CsvReader {
 public:
  // Without a delimiter, the first line that is not blank tells which it is.
  CsvReader(std::unique_ptr<std::istream> input, std::optional<char> delimiter);
  CsvReader(CsvReader&&) noexcept;
  CsvReader& operator=(CsvReader&&) noexcept;
  ~CsvReader();

  // Nothing at the end of the input. Blank lines are passed over. Errors give the line.
  Result<std::optional<Record>> next();

  // Known once a record has been read.
  char delimiter() const { return delimiter_.value_or(','); }

 private:
  class Parser;

  Result<Record> read_record(Line line);
  Result<> check_quotes(const Record& record) const;

  LineReader lines_;
  std::optional<char> delimiter_;
  std::unique_ptr<Parser> parser_;
};

// The text in quotes, as one cell of a CSV file.
std::string quoted_cell(std::string_view text);

}  // namespace orderbase::importer
