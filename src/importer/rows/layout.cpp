// Detects a file's format, and finds a CSV file's delimiter and header among its first rows.

#include "importer/rows/layout.h"

#include <algorithm>
#include <array>
#include <compare>
#include <map>
#include <set>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "importer/rows/csv_reader.h"
#include "importer/rows/json_texts.h"
#include "importer/rows/reject_format.h"
#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

constexpr std::size_t kSampleRows = 100;
constexpr std::size_t kSampleBytes = std::size_t{8} << 20;

struct HeaderScore {
  std::size_t known_names = 0;
  std::size_t cells = 0;

  auto operator<=>(const HeaderScore&) const = default;
};

// The start of a file, read with one delimiter.
struct Sample {
  std::string delimiter;
  Rows rows;
  std::vector<Position> ends;  // of each row
  std::optional<Error> error;  // what ended it early
  bool is_rejects = false;
  std::optional<std::size_t> header;
  HeaderScore score;
};

// Returns the commonest number of cells, and how many rows have it.
std::pair<std::size_t, std::size_t> usual_width(std::span<const Row> rows) {
  std::map<std::size_t, std::size_t, std::greater<>> counts{{0, 0}};
  for (const Row& row : rows) ++counts[row.cells.size()];
  return *std::ranges::max_element(counts, {}, [](const auto& pair) { return pair.second; });
}

std::optional<HeaderScore> score_as_header(const Row& row, const LayoutOptions& options) {
  HeaderScore score{.cells = row.cells.count_filled()};
  std::size_t numbers = 0;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const std::string_view cell = row.cells[column];
    if (options.is_known_heading(cell)) {
      ++score.known_names;
    } else if (looks_numeric(cell)) {
      ++numbers;
    }
  }
  return numbers == 0 || score.known_names > numbers ? std::optional(score) : std::nullopt;
}

// Whether the first row is as wide as the rows below it, allowing for a trailing delimiter.
bool heads_a_table(std::span<const Row> rows) {
  const std::size_t own = rows.front().cells.size();
  const std::size_t usual = usual_width(rows.subspan(1)).first;
  return rows.size() > 1 && own > 1 && own <= usual + 1 && usual <= own + 1;
}

void choose_header(Sample& sample, const LayoutOptions& options) {
  if (sample.is_rejects) {
    sample.header = 0;
    sample.score = {.known_names = kMaxColumns};
    return;
  }
  if (!options.has_header) {
    const auto [width, count] = usual_width(sample.rows);
    sample.score = {.known_names = width > 1 ? count : 0, .cells = width};
    return;
  }
  for (std::size_t i = 0; i < sample.rows.size(); ++i) {
    const std::optional<HeaderScore> score = score_as_header(sample.rows[i], options);
    if (score && *score > sample.score &&
        (score->known_names > 0 || sample.rows.size() == 1 ||
         heads_a_table(std::span(sample.rows).subspan(i)))) {
      sample.header = i;
      sample.score = *score;
    }
  }
}

Result<Sample> read_sample(const Source& source, std::string_view delimiter,
                           const LayoutOptions& options) {
  CsvReader reader(TRY(TextBuffer::open(source, options.encoding, {})), delimiter, content_of);
  Sample sample{std::string(delimiter)};
  while (sample.rows.size() < kSampleRows && reader.position().offset < kSampleBytes) {
    Result<std::optional<Row>> row = reader.next();
    if (!row) sample.error = row.error();
    if (!row || !*row) break;
    if (sample.rows.empty()) sample.is_rejects = is_rejects_header(**row);
    sample.rows.push_back(sample.is_rejects ? unwrap_csv_reject(**std::move(row), delimiter)
                                            : **std::move(row));
    sample.ends.push_back(reader.position());
  }
  choose_header(sample, options);
  return sample;
}

Result<Sample> best_sample(const Source& source, const LayoutOptions& options) {
  if (options.delimiter) return read_sample(source, *options.delimiter, options);
  Sample best = TRY(read_sample(source, ",", options));
  bool is_tied = false;
  for (const auto delimiter : std::to_array<std::string_view>({";", "\t", "|", kSpaces})) {
    Sample sample = TRY(read_sample(source, delimiter, options));
    // Titles and cells contain spaces too, so spaces are the delimiter only if the user says so.
    if (delimiter == kSpaces && !sample.is_rejects) continue;
    is_tied = sample.score == best.score || (is_tied && sample.score < best.score);
    if (sample.score > best.score) best = std::move(sample);
  }
  if (is_tied && best.score.cells > 1) {
    return error_at(best.rows[best.header.value_or(0)].line(),
                    "more than one character could be the delimiter. Give --delimiter");
  }
  return best;
}

// Many programs end the header, the rows or both with a delimiter. A trailing cell without a
// heading is a column only if the header has that cell and most rows fill it.
void measure_columns(Layout& layout, std::span<const Row> rows) {
  const auto [width, count] = usual_width(rows);
  const Cells& header = layout.header ? layout.header->cells : Cells();
  const auto is_used = [&, width = width, count = count](std::size_t column) {
    const auto uses_it = [&](const Row& row) {
      return row.cells.size() == width && !row.cells[column].empty();
    };
    return !header[column].empty() ||
           std::cmp_greater(2 * std::ranges::count_if(rows, uses_it), count);
  };
  std::size_t columns = layout.header ? header.size() : width;
  while (layout.header && columns > 0 && !is_used(columns - 1)) --columns;
  layout.columns.resize(columns);
  const std::size_t widest = count >= 2 || rows.size() == 1 ? width : 0;
  layout.spare_cells = std::max({widest, header.size(), columns}) - columns;
}

void name_columns(Layout& layout, std::span<const Row> rows) {
  std::set<std::string> taken;
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    Column& column = layout.columns[i];
    if (layout.header) column.heading = layout.header->cells[i];
    column.name = column.heading.empty() ? fmt::format("column {}", i + 1) : column.heading;
    while (!taken.insert(column.name).second) column.name += fmt::format(" ({})", i + 1);
    for (const Row& row : rows) {
      const std::string_view cell = row.cells[i];
      if (column.example.empty()) column.example = cell;
      column.has_arrays = column.has_arrays || cell.starts_with("[{") || cell == "[]";
      column.has_objects = column.has_objects || cell.starts_with("{\"") || cell == "{}";
    }
  }
}

Result<std::optional<Layout>> find_csv_layout(const Source& source, const LayoutOptions& options) {
  Sample sample = TRY(best_sample(source, options));
  // If no convincing header was found, the error that cut the sample short is the likelier cause.
  if (sample.error && (sample.score.known_names < 2 || sample.rows.empty())) return *sample.error;
  if (sample.rows.empty()) return std::nullopt;
  if (options.has_header && !sample.header) {
    return error_at(sample.rows.front().line(),
                    "no row from here on looks like a header. If there is none, give --no-header, "
                    "and --map the columns by number; else give --delimiter");
  }
  Layout layout{
      .encoding = options.encoding, .is_rejects = sample.is_rejects, .delimiter = sample.delimiter};
  std::span<const Row> rows = sample.rows;
  if (sample.header) {
    layout.header = rows[*sample.header];
    layout.rows_start = sample.ends[*sample.header];
    rows = rows.subspan(*sample.header + 1);
  }
  // The rows of a rejects file are the faulty ones, so their widths cannot be used.
  if (sample.is_rejects) {
    layout.columns.resize(layout.header->cells.size());
    layout.spare_cells = rows.empty() ? 0 : RejectContext::parse(rows.front().context).spare_cells;
  } else {
    measure_columns(layout, rows);
  }
  name_columns(layout, rows);
  return layout;
}

}  // namespace

Result<std::optional<Layout>> find_layout(const Source& source, const LayoutOptions& options) {
  TextBuffer text = TRY(TextBuffer::open(source, options.encoding, {}));
  if (TRY(starts_like_json(text))) return find_json_layout(source, options);
  constexpr std::size_t kTarMagicOffset = 257;
  if (text.unread().find("ustar") == kTarMagicOffset && text.unread()[kTarMagicOffset - 1] == 0) {
    return Error{ErrorCode::kInvalidParameter,
                 "this is a tar archive. Unpack it, and import the folder"};
  }
  return find_csv_layout(source, options);
}

}  // namespace orderbase::importer
