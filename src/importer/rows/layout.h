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

// This folder detects a file's layout (its syntax, delimiter, header and columns), and reads its
// rows as cells of text.
//
// A Layout is immutable and shared between threads. Each reader belongs to one thread. Nothing here
// is stored, so a crash loses nothing.
namespace orderbase::importer {

enum class Syntax : std::uint8_t {
  kCsv,
  kJsonLines,
  kJsonValues,    // one after another, each over any number of lines
  kJsonArray,     // [{...}, {...}]
  kJsonEnvelope,  // {"orders": [{...}, {...}]}
};

struct Column {
  std::string name;        // unique; in JSON a path: total, customer.id or items[].sku
  std::string heading;     // as written; in JSON the path within the order or the item
  std::string example;     // its first filled cell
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
  bool has_legs = false;    // a column called legs has the API's legs. The plan sets this

  // CSV only.
  std::string delimiter = ",";
  std::optional<Row> header;
  std::size_t spare_cells = 0;  // a row may end with this many blank ones too

  // JSON only: the member whose elements are an order's items, if there is one.
  std::string item_array;
  bool is_export = false;  // Orderbase's own: rows are restored whole, without columns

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

// Returns nothing for a file without rows. It reads only the first rows of CSV, but all of JSON,
// where any row may bring a new member.
Result<std::optional<Layout>> find_layout(const Source& source, const LayoutOptions& options);

// The part of find_layout() that handles JSON.
Result<std::optional<Layout>> find_json_layout(const Source& source, const LayoutOptions& options);

}  // namespace orderbase::importer
