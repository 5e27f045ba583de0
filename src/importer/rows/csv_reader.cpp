#include "importer/rows/csv_reader.h"

#include <utility>

#include <csv.h>
#include <fmt/format.h>

namespace orderbase::importer {
namespace {

Error unclosed_quote(const Row& record) {
  return error_at(record.line(),
                  "a quote opens in this row and is not closed at the end of its cell. Close it, "
                  "and double any quote inside a quoted cell");
}

}  // namespace

// libcsv, fed by line so that each record's position and text are known.
class CsvReader::Parser {
 public:
  Parser(char delimiter, unsigned char options, Tidy tidy = nullptr)
      : tidy_(tidy), merges_delimiters_(delimiter == kSpaces) {
    // An empty cell without quotes then comes as null. libcsv needs the terminator for that.
    csv_init(&state_, options | CSV_REPALL_NL | CSV_EMPTY_IS_NULL | CSV_APPEND_NULL);
    csv_set_delim(&state_, static_cast<unsigned char>(delimiter));
    if (merges_delimiters_)
      csv_set_space_func(&state_, [](unsigned char c) { return +(c == '\t'); });
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&state_); }

  // Returns whether the line completes a record.
  bool feed(const Line& line) {
    if (cells_.size() == 0) cells_.reserve(last_width_, line.text.size());
    parse(line.text);
    parse(line.end.empty() ? "\n" : line.end.substr(0, 1));
    if (!complete_ && line.end.size() == 2) parse("\n");
    return std::exchange(complete_, false);
  }

  Cells take_cells() {
    last_width_ = cells_.size();
    return std::exchange(cells_, {});
  }

 private:
  void parse(std::string_view bytes) {
    if (csv_error(&state_) != CSV_SUCCESS) return;
    csv_parse(&state_, bytes.data(), bytes.size(), on_cell, on_record, this);
  }

  static void on_cell(void* bytes, std::size_t size, void* self) {
    Parser& parser = *static_cast<Parser*>(self);
    if (parser.cells_.size() > kMaxColumns || (bytes == nullptr && parser.merges_delimiters_))
      return;
    const std::string_view cell(static_cast<const char*>(bytes), size);
    parser.cells_.push_back(parser.tidy_ != nullptr ? parser.tidy_(cell) : cell);
  }

  static void on_record(int /*terminator*/, void* self) {
    static_cast<Parser*>(self)->complete_ = true;
  }

  csv_parser state_{};
  Tidy tidy_;
  bool merges_delimiters_;
  Cells cells_;
  std::size_t last_width_ = 0;
  bool complete_ = false;
};

CsvReader::CsvReader(TextBuffer text, char delimiter, Tidy tidy)
    : text_(std::move(text)),
      delimiter_(delimiter),
      parser_(std::make_unique<Parser>(delimiter, 0, tidy)) {}

CsvReader::CsvReader(CsvReader&&) noexcept = default;
CsvReader& CsvReader::operator=(CsvReader&&) noexcept = default;
CsvReader::~CsvReader() = default;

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
  while (!parser_->feed(line)) {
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
  record.cells = parser_->take_cells();
  if (record.cells.size() > kMaxColumns) {
    return error_at(record.line(), fmt::format("a row is limited to {} cells", kMaxColumns));
  }
  // An open quote runs on to the next quoted cell and can leave the right number of cells, so a
  // record of several lines is trusted only if it is strictly correct.
  const bool is_tall = line.start.line > record.line();
  if (is_tall && !Parser(delimiter_, CSV_STRICT).feed({.text = record.text})) {
    return unclosed_quote(record);
  }
  return record;
}

Cells CsvReader::split(std::string_view record, char delimiter) {
  Parser parser(delimiter, 0);
  parser.feed({.text = record});
  return parser.take_cells();
}

std::string quoted_cell(std::string_view text) {
  std::string cell(2 * text.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), text.empty() ? "" : text.data(), text.size()));
  return cell;
}

}  // namespace orderbase::importer
