#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/result.h"
#include "importer/rows/layout.h"
#include "importer/rows/row.h"
#include "json/document.h"
#include "orders/order_json.h"

namespace orderbase::importer {

// A parsed row. `object` is the document's root, except in a rejects file, which wraps the row.
struct JsonRow {
  json::Document document;
  json::Value object;

  static Result<JsonRow> parse(std::string_view text);

  bool is_exported() const { return object.find(kExportMark) && object.find("history"); }
};

// Puts the members of JSON rows into their columns.
class JsonColumns {
 public:
  explicit JsonColumns(const Layout& layout);

  // Parses the row's text, and sets its cells or its fault.
  void fill(Row& row) const;

 private:
  using Index = std::map<std::string, std::size_t, std::less<>>;  // from heading to column

  // The columns of an order, or of an item.
  struct Level {
    Index members;
    Index nested;
  };

  static void fill_cells(json::Value object, const Level& level, Cells& cells);
  static void fill_nested(json::Value object, const std::string& path, const Index& nested,
                          Cells& cells);
  Result<> fill_items(json::Value array, Row& row) const;

  Level order_;
  Level item_;
  std::string item_array_;
};

}  // namespace orderbase::importer
