#include "importer/csv_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include <csv.h>
#include <fmt/format.h>

namespace orderbase::importer {
namespace {

constexpr std::string_view kDelimiters = ",;\t|";

std::size_t count_outside_quotes(std::string_view text, char wanted) {
  std::size_t count = 0;
  bool quoted = false;
  for (const char c : text) {
    if (c == '"') quoted = !quoted;
    if (c == wanted && !quoted) ++count;
  }
  return count;
}

Result<char> detect_delimiter(std::string_view text, std::uint64_t line) {
  std::array<std::size_t, kDelimiters.size()> counts{};
  std::ranges::transform(kDelimiters, counts.begin(),
                         [&](char delimiter) { return count_outside_quotes(text, delimiter); });
  const auto* most = std::ranges::max_element(counts);
  if (*most > 0 && std::ranges::count(counts, *most) > 1) {
    return error_at(line, "more than one character could be the delimiter. Give --delimiter");
  }
  return kDelimiters[static_cast<std::size_t>(most - counts.begin())];
}

Error unclosed_quote(const Record& record) {
  return error_at(record.line,
                  "a quote opens in this row and is not closed at the end of its cell. Close it, "
                  "and double any quote inside a quoted cell");
}

}  // namespace

// libcsv, fed by line so that each record's position and text are known.
class CsvReader::Parser {
 public:
  Parser(char delimiter, unsigned char options) {
    csv_init(&state_, options | CSV_REPALL_NL);
    csv_set_delim(&state_, static_cast<unsigned char>(delimiter));
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&state_); }

  // Returns whether the line completes a record.
  bool feed(const Line& line) {
    parse(line.text);
    parse(line.end.empty() ? "\n" : line.end.substr(0, 1));
    if (!complete_ && line.end.size() == 2) parse("\n");
    return std::exchange(complete_, false);
  }

  std::vector<std::string> take_cells() {
    std::vector<std::string> cells = std::exchange(cells_, {});
    cells_.reserve(cells.size());
    return cells;
  }

 private:
  void parse(std::string_view bytes) {
    if (csv_error(&state_) != CSV_SUCCESS) return;
    csv_parse(&state_, bytes.data(), bytes.size(), on_cell, on_record, this);
  }

  static void on_cell(void* bytes, std::size_t size, void* self) {
    std::vector<std::string>& cells = static_cast<Parser*>(self)->cells_;
    if (cells.size() <= kMaxColumns) cells.emplace_back(static_cast<const char*>(bytes), size);
  }

  static void on_record(int /*terminator*/, void* self) {
    static_cast<Parser*>(self)->complete_ = true;
  }

  csv_parser state_{};
  std::vector<std::string> cells_;
  bool complete_ = false;
};

CsvReader::CsvReader(std::unique_ptr<std::istream> input, std::optional<char> delimiter)
    : lines_(std::move(input), kMaxRecordBytes), delimiter_(delimiter) {}

CsvReader::CsvReader(CsvReader&&) noexcept = default;
CsvReader& CsvReader::operator=(CsvReader&&) noexcept = default;
CsvReader::~CsvReader() = default;

Result<std::optional<Record>> CsvReader::next() {
  Line line = TRY(lines_.next());
  while (line.text.find_first_not_of(" \t") == std::string_view::npos) {
    if (line.end.empty()) return std::nullopt;
    line = TRY(lines_.next());
  }
  if (!delimiter_) delimiter_ = TRY(detect_delimiter(line.text, lines_.number()));
  if (!parser_) parser_ = std::make_unique<Parser>(delimiter(), 0);
  return TRY(read_record(line));
}

Result<Record> CsvReader::read_record(Line line) {
  Record record{.line = lines_.number(), .text = std::string(line.text)};
  while (!parser_->feed(line)) {
    if (line.end.empty()) return unclosed_quote(record);
    record.text += line.end;
    line = TRY(lines_.next());
    record.text += line.text;
    if (record.text.size() > kMaxRecordBytes) {
      return error_at(record.line, fmt::format("a quote opens in this row and is not closed within "
                                               "{} MiB, the limit of a row",
                                               kMaxRecordBytes >> 20));
    }
  }
  record.cells = parser_->take_cells();
  if (record.cells.size() > kMaxColumns) {
    return error_at(record.line, fmt::format("a row is limited to {} cells", kMaxColumns));
  }
  if (lines_.number() > record.line) TRY(check_quotes(record));
  return record;
}

// An open quote runs on to the next quoted cell and can leave the right number of cells, so a
// record of several lines is trusted only if it is strictly correct.
Result<> CsvReader::check_quotes(const Record& record) const {
  if (!Parser(delimiter(), CSV_STRICT).feed({.text = record.text})) return unclosed_quote(record);
  return {};
}

std::string quoted_cell(std::string_view text) {
  std::string cell(2 * text.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), text.data(), text.size()));
  return cell;
}

}  // namespace orderbase::importer
