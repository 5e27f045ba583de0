#include "importer/rows/csv_reader.h"

#include <algorithm>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

namespace orderbase::importer {
namespace {

Error unclosed_quote(const Row& record) {
  const bool has_escape = record.text.find("\\\"") != std::string::npos;
  return error_at(record.line(),
                  fmt::format("a quote opens in this row and is not closed at the end of its cell. "
                              "Close it, and double any quote inside a quoted cell{}",
                              has_escape ? R"(: write "" for \")" : ""));
}

// Tab-separated files often quote nothing, so "Big mug on one line and pan 12" on the next may be
// two rows and not one quoted cell.
bool has_swallowed_rows(const Row& record) {
  const std::size_t tabs = std::ranges::count(record.text, '\t');
  return record.cells.size() > 1 && tabs >= 2 * (record.cells.size() - 1);
}

}  // namespace

CsvReader::CsvReader(TextBuffer text, std::string_view delimiter, CellSplitter::CellCleaner clean)
    : text_(std::move(text)), splits_at_tabs_(delimiter == "\t"), splitter_(delimiter, clean) {}

Result<std::optional<Row>> CsvReader::next() {
  while (true) {
    const Line line = TRY(text_.next_line());
    // Programs from DOS end a file with Ctrl-Z.
    if (line.end.empty() && (line.text.empty() || line.text == "\x1a")) return std::nullopt;
    Row record = TRY(read_record(line));
    if (!record.cells.is_blank()) return record;
  }
}

Result<Row> CsvReader::read_record(Line line) {
  Row record{.start = line.start, .text = std::string(line.text)};
  while (!splitter_.feed(line)) {
    if (line.end.empty()) return unclosed_quote(record);
    record.text += line.end;
    line = TRY(text_.next_line());
    record.text += line.text;
    if (record.text.size() > kMaxRowBytes) {
      return error_at(record.line(), fmt::format("a quote opens in this row and is not closed "
                                                 "within {} MiB, the limit of a row",
                                                 kMaxRowBytes >> 20));
    }
  }
  if (splitter_.may_have_open_quote()) return unclosed_quote(record);
  record.cells = splitter_.take_cells();
  if (record.cells.size() > kMaxColumns) {
    return error_at(record.line(), fmt::format("a row is limited to {} cells", kMaxColumns));
  }
  const bool is_multiline = line.start.line > record.line();
  if (is_multiline && splits_at_tabs_ && has_swallowed_rows(record)) return unclosed_quote(record);
  return record;
}

Cells CsvReader::split(std::string_view record, std::string_view delimiter) {
  CellSplitter splitter(delimiter, nullptr);
  splitter.feed({.text = record});
  return splitter.take_cells();
}

std::string quoted_cell(std::string_view text) {
  return '"' + boost::replace_all_copy(std::string(text), "\"", "\"\"") + '"';
}

}  // namespace orderbase::importer
