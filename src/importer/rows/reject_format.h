#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "importer/rows/layout.h"
#include "importer/rows/row.h"
#include "importer/values/numbers.h"
#include "importer/values/times.h"
#include "json/value.h"

// A rejected row is written as it was, after its file, its line, the reason and its context. It
// reads back as it read in its source.
//
//   CSV:   may.csv,7,"line 7: ...",dates=dmy,1003,Mug,two,4.50
//   JSON:  {"rejected_file":"may.jsonl",...,"rejected_row":{"id":1003,"total":"two"}}
namespace orderbase::importer {

// What the rest of the source told about a row, which a few rows by themselves may not.
struct RejectContext {
  std::optional<DateOrder> date_order;
  std::optional<DecimalMark> decimal_mark;
  std::size_t spare_cells = 0;
  Signs signs;
  std::optional<Timestamp> as_of;  // of an update that has no time of its own
  std::string ref;                 // the one made up for it

  std::string to_string() const;
  static RejectContext parse(std::string_view text);
};

struct Rejection {
  std::string_view file;
  std::string_view reason;
  RejectContext context;
  std::vector<std::string_view> members;  // in JSON, the names of the columns that fields read
};

// These end with a line end. JSON has no header.
std::string rejects_header(const Layout& layout);
std::string wrap_reject(const Row& row, const Rejection& rejection, const Layout& layout);

bool is_rejects_header(const Row& record);
Row unwrap_csv_reject(Row record, std::string_view delimiter);

// The row inside, or `root` itself if it is no rejected row.
json::Value unwrap_json_reject(json::Value root);
std::optional<std::string_view> json_reject_context(json::Value root);
std::vector<std::string> json_reject_members(json::Value root);

}  // namespace orderbase::importer
