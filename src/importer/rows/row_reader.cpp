#include "importer/rows/row_reader.h"

#include <fmt/format.h>

#include "importer/rows/csv_reader.h"
#include "importer/rows/json_rows.h"
#include "importer/rows/json_texts.h"
#include "importer/rows/reject_format.h"
#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

class CsvRows final : public RowReader {
 public:
  CsvRows(TextBuffer text, const Layout& layout)
      : records_(std::move(text), layout.delimiter, content_of), layout_(&layout) {}

  Result<std::optional<Row>> next() override {
    while (std::optional<Row> row = TRY(records_.next())) {
      if (layout_->is_rejects) row = unwrap_csv_reject(*std::move(row), layout_->delimiter);
      if (row->cells.is_blank()) continue;
      if (!fits(row->cells)) {
        row->fault = fmt::format("the file has {} columns, but this row has {} cells",
                                 layout_->columns.size(), row->cells.size());
        if (row->text.find("\\\"") != std::string::npos)
          row->fault += R"(. Inside quotes, write "" for \")";
      }
      return row;
    }
    return std::nullopt;
  }

 private:
  bool fits(const Cells& cells) const {
    const std::size_t columns = layout_->columns.size();
    for (std::size_t column = columns; column < cells.size(); ++column) {
      if (!cells[column].empty()) return false;
    }
    return cells.size() >= columns && cells.size() - columns <= layout_->spare_cells;
  }

  CsvReader records_;
  const Layout* layout_;
};

class JsonRows final : public RowReader {
 public:
  JsonRows(TextBuffer text, const Layout& layout)
      : texts_(std::move(text), layout.syntax), columns_(layout) {}

  Result<std::optional<Row>> next() override {
    std::optional<Row> row = TRY(texts_.next());
    if (row) columns_.fill(*row);
    return row;
  }

 private:
  JsonTexts texts_;
  JsonColumns columns_;
};

}  // namespace

Result<std::unique_ptr<RowReader>> RowReader::open(const Source& source, const Layout& layout,
                                                   Position from) {
  TextBuffer text = TRY(TextBuffer::open(source, layout.encoding, from));
  if (layout.is_json()) return std::make_unique<JsonRows>(std::move(text), layout);
  return std::make_unique<CsvRows>(std::move(text), layout);
}

}  // namespace orderbase::importer
