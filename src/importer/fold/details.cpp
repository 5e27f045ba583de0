#include "importer/fold/details.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "json/document.h"
#include "json/writer.h"
#include "orders/limits.h"

namespace orderbase::importer {
namespace {

bool is_empty_cell(const Cells& cells, std::size_t column) {
  const std::string_view text = cells[column];
  return text.empty() ||
         (cells.type(column) == CellType::kJsonOther && (text == "[]" || text == "{}"));
}

}  // namespace

DetailBuilder::DetailBuilder(const Rows& rows, const ReadSpec& spec)
    : rows_(&rows), spec_(&spec), item_columns_(spec.mapping.other_item_columns()) {
  const Mapping& mapping = spec.mapping;
  for (const std::size_t column : mapping.other_columns()) {
    const bool is_shared = std::ranges::all_of(rows, [&](const Row& row) {
      return row.cells[column] == rows.front().cells[column] ||
             (row.cells[column].empty() && mapping.is_continuation(row, rows.front()));
    });
    (is_shared ? order_columns_ : item_columns_).push_back(column);
  }
}

Result<std::optional<std::string>> DetailBuilder::of_order() const {
  const Mapping& mapping = spec_->mapping;
  if (mapping.other_columns().empty() && !mapping.has_column(Field::kDetail)) return std::nullopt;
  return TRY(object_of(rows_->front().cells, order_columns_, Field::kDetail));
}

Result<std::string> DetailBuilder::of_item(const Cells& cells) const {
  const Mapping& mapping = spec_->mapping;
  std::vector<std::size_t> columns = item_columns_;
  const auto keep = [&](std::optional<std::size_t> column) {
    if (column && *column < spec_->layout.columns.size() &&
        std::ranges::count(columns, *column) == 0) {
      columns.push_back(*column);
    }
  };
  for (const Field field :
       {Field::kCreatedAt, Field::kUpdatedAt, Field::kItemTotal, Field::kItemRefunded}) {
    const bool is_the_orders = !info_of(field).of_item() &&
                               mapping.cell(cells, field) == mapping.cell(rows_->front(), field);
    if (is_the_orders || mapping.cell(cells, field).empty()) continue;
    keep(mapping.origin(field).column);
    for (const Mapping::Part& part : mapping.origin(field).parts) keep(part.column);
  }
  return object_of(cells, columns, Field::kItemDetail);
}

// Merges the JSON object in the field `given_whole` with the columns.
Result<std::string> DetailBuilder::object_of(const Cells& cells,
                                             const std::vector<std::size_t>& columns,
                                             Field given_whole) const {
  const std::string_view whole = spec_->mapping.cell(cells, given_whole);
  std::string text;
  if (whole.empty() && columns.empty()) return text;
  const auto key_of = [&](std::size_t index) -> const std::string& {
    const Column& column = spec_->layout.columns[index];
    return column.of_item ? column.heading : column.name;
  };
  // An item's detail is already three levels deep: the order, its items and the item.
  const json::Limits limits{.max_depth = kMaxNesting - (given_whole == Field::kDetail ? 1 : 3)};
  const std::string_view name = info_of(given_whole).name;
  json::Writer out(text);
  out.begin_object();
  if (!whole.empty()) {
    const Result<json::Document> given = json::Document::parse(whole);
    if (!given || !given->root().is_object())
      return invalid_parameter(name, "must be a JSON object");
    const auto clashes = [&](std::size_t column) {
      return given->root().find(key_of(column)).has_value();
    };
    if (std::ranges::any_of(columns, clashes)) {
      out.escaped_key(spec_->mapping.origin(given_whole).name).value(given->root());
    } else {
      for (const json::Value member : given->root()) out.escaped_key(member.key()).value(member);
    }
  }
  for (const std::size_t column : columns) {
    if (is_empty_cell(cells, column)) continue;
    out.escaped_key(key_of(column));
    cells.type(column) == CellType::kText ? out.string(cells[column]) : out.raw(cells[column]);
  }
  out.end_object();
  const auto brackets = std::ranges::count_if(text, [](char c) { return c == '{' || c == '['; });
  if (std::cmp_greater(brackets, limits.max_depth) && !json::Document::parse(text, limits)) {
    return invalid_parameter(
        name, fmt::format("is too deep: an order is limited to {} levels of nesting", kMaxNesting));
  }
  return text == "{}" ? std::string() : std::move(text);
}

}  // namespace orderbase::importer
