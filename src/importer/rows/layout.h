#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "importer/input/encoding.h"
#include "importer/input/source.h"
#include "importer/rows/row.h"

// How a file's text divides into rows and columns.
namespace orderbase::importer {

enum class Syntax : std::uint8_t {
  kCsv,
  kJsonLines,
  kJsonValues,    // one after another, each over any number of lines
  kJsonArray,     // [{...}, {...}]
  kJsonEnvelope,  // {"orders": [{...}, {...}]}
};

struct Column {
  std::string name;        // no other has it; in JSON a path: total, customer.id or items[].sku
  std::string heading;     // as the file has it; in JSON the path, from the item if it is an item's
  std::string example;     // its first text
  bool of_item = false;    // its cells are in Row::items
  bool is_nested = false;  // it repeats a part of another column
  bool has_text = true;    // false if it only ever has arrays or objects
  bool has_arrays = false;
  bool has_objects = false;
};

struct Layout {
  std::string encoding;
  Syntax syntax = Syntax::kCsv;
  std::vector<Column> columns;
  Position rows_start;
  bool is_rejects = false;  // each row is wrapped as reject_format.h says

  // CSV only.
  std::string delimiter = ",";
  std::optional<Row> header;
  std::size_t spare_cells = 0;  // a row may end with this many blank ones too

  // JSON only: the member whose elements are an order's items, if there is one.
  std::string item_array;
  bool is_export = false;  // of Orderbase: its rows are restored whole, and it has no columns

  bool is_json() const { return syntax != Syntax::kCsv; }
};

struct LayoutOptions {
  std::string encoding{kUtf8};
  std::optional<std::string> delimiter;
  bool has_header = true;
  // Tells a header from the titles above it.
  std::function<bool(std::string_view)> is_known_heading;
  // JSON paths that the user has named.
  std::vector<std::string> paths;
};

// Nothing for a file without any row. This reads the first rows of CSV, and all of JSON, whose last
// row may be the first to have some member.
Result<std::optional<Layout>> find_layout(const Source& source, const LayoutOptions& options);

// The two halves of find_layout.
Result<std::optional<Layout>> find_csv_layout(const Source& source, const LayoutOptions& options);
Result<std::optional<Layout>> find_json_layout(const Source& source, const LayoutOptions& options);

}  // namespace orderbase::importer
