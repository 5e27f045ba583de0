#include "importer/table.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "importer/cells.h"

namespace orderbase::importer {
namespace {

Result<std::unique_ptr<std::istream>> open_file(const std::filesystem::path& file) {
  std::error_code failure;
  if (!std::filesystem::is_regular_file(file, failure)) {
    return Error{ErrorCode::kInvalidParameter,
                 failure ? failure.message() : "this is a folder or a pipe; give a file"};
  }
  auto input = std::make_unique<std::ifstream>(file, std::ios::binary);
  if (!*input) return Error{ErrorCode::kInvalidParameter, std::generic_category().message(errno)};
  return input;
}

bool starts_with_reject_columns(const Record& header) {
  return header.cells.size() > kRejectColumns.size() &&
         std::equal(kRejectColumns.begin(), kRejectColumns.end(), header.cells.begin());
}

Record without_reject_columns(Record record, char delimiter) {
  const auto count = std::min(std::ssize(kRejectColumns), std::ssize(record.cells));
  record.cells.erase(record.cells.begin(), record.cells.begin() + count);

  std::size_t length = 0;
  bool quoted = false;
  for (auto left = count; left > 0 && length < record.text.size(); ++length) {
    if (record.text[length] == '"') quoted = !quoted;
    if (record.text[length] == delimiter && !quoted) --left;
  }
  record.text.erase(0, length);
  return record;
}

}  // namespace

Result<Table> Table::open(const std::filesystem::path& file, std::optional<char> delimiter) {
  Table table(CsvReader(TRY(open_file(file)), delimiter));
  std::optional<Record> header = TRY(table.next_row());
  if (!header) return Error{ErrorCode::kInvalidParameter, "the file is empty"};
  table.is_rejects_file_ = starts_with_reject_columns(*header);
  table.header_ = table.is_rejects_file_
                      ? without_reject_columns(*std::move(header), table.delimiter())
                      : *std::move(header);
  return table;
}

Result<std::optional<Record>> Table::next_row() {
  while (std::optional<Record> row = TRY(reader_.next())) {
    if (is_rejects_file_) row = without_reject_columns(*std::move(row), delimiter());
    for (std::string& cell : row->cells) {
      if (const std::string_view bare = trimmed(cell); bare.size() < cell.size()) cell = bare;
    }
    if (!std::ranges::all_of(row->cells, &std::string::empty)) return row;
  }
  return std::nullopt;
}

}  // namespace orderbase::importer
