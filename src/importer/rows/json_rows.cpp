#include "importer/rows/json_rows.h"

#include <fmt/format.h>

#include "importer/rows/reject_format.h"
#include "importer/values/cells.h"
#include "json/writer.h"
#include "orders/limits.h"

namespace orderbase::importer {
namespace {

static_assert(kMaxRowBytes > kExportLimits.max_bytes, "any exported order must fit in a row");

void set_cell(Cells& cells, std::size_t column, json::Value value) {
  switch (value.type()) {
    case json::Type::kNull:
      return;
    case json::Type::kString:
      return cells.set(column, trimmed(value.text()));
    case json::Type::kNumber:
      return cells.set(column, value.text(), CellType::kJsonNumber);
    default:
      return cells.set(column, json::to_string(value), CellType::kJsonOther);
  }
}

}  // namespace

Result<JsonRow> JsonRow::parse(std::string_view text) {
  // The rejects format wraps an order, which adds one level.
  json::Document document = TRY(json::Document::parse(text, {.max_depth = kMaxNesting + 1}));
  const json::Value object = unwrap_json_reject(document.root());
  if (!object.is_object()) return Error{ErrorCode::kInvalidJson, "this is not a JSON object"};
  return JsonRow{std::move(document), object};
}

JsonColumns::JsonColumns(const Layout& layout) : item_array_(layout.item_array) {
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    const Column& column = layout.columns[i];
    Level& level = column.of_item ? item_ : order_;
    (column.is_nested ? level.nested : level.members).emplace(column.heading, i);
  }
}

void JsonColumns::fill(Row& row) const {
  const Result<JsonRow> parsed = JsonRow::parse(row.text);
  if (!parsed) {
    row.fault = parsed.error().message;
    return;
  }
  if (const std::optional<std::string_view> context =
          json_reject_context(parsed->document.root())) {
    row.context = *context;
    row.text = json::to_string(parsed->object);
  }
  row.cells.reserve(order_.members.size(), row.text.size());
  fill_cells(parsed->object, order_, row.cells);
  const std::optional<json::Value> array =
      item_array_.empty() ? std::nullopt : parsed->object.find(item_array_);
  if (!array || array->is_null()) return;
  if (const Result<> filled = fill_items(*array, row); !filled) row.fault = filled.error().message;
}

void JsonColumns::fill_cells(json::Value object, const Level& level, Cells& cells) {
  for (const json::Value member : object) {
    const auto found = level.members.find(member.key());
    if (found == level.members.end()) continue;
    set_cell(cells, found->second, member);
    if (member.is_object()) fill_nested(member, found->first, level.nested, cells);
  }
}

void JsonColumns::fill_nested(json::Value object, const std::string& path, const Index& nested,
                              Cells& cells) {
  for (const json::Value member : object) {
    const std::string inner = fmt::format("{}.{}", path, member.key());
    if (member.is_object()) {
      fill_nested(member, inner, nested, cells);
    } else if (const auto found = nested.find(inner); found != nested.end()) {
      set_cell(cells, found->second, member);
    }
  }
}

Result<> JsonColumns::fill_items(json::Value array, Row& row) const {
  const auto misshapen = [&] {
    return invalid_parameter(item_array_, "must be a list of objects");
  };
  if (!array.is_array()) return misshapen();
  for (const json::Value element : array) {
    if (!element.is_object()) return misshapen();
    if (row.items.size() == kMaxItems) {
      row.items.clear();
      return Error{ErrorCode::kTooLarge, fmt::format("an order is limited to {} items", kMaxItems)};
    }
    fill_cells(element, item_, row.items.emplace_back());
  }
  return {};
}

}  // namespace orderbase::importer
