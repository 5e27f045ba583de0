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

// The format of a rejects file. Each row is written unchanged after its file, line, reason and
// context, so importing it again reads it as its source did.
//
//   CSV:   may.csv,7,"line 7: ...",dates=dmy,1003,Mug,two,4.50
//   JSON:  {"rejected_file":"may.jsonl",...,"rejected_row":{"id":1003,"total":"two"}}
namespace orderbase::importer {

// What the survey learnt from the whole source file. A few rejected rows may not show it again.
struct RejectContext {
  std::optional<DateOrder> date_order;
  std::optional<DecimalMark> decimal_mark;
  std::size_t spare_cells = 0;
  Signs signs;
  bool has_legs = false;
  std::optional<Timestamp> as_of;  // of an update that has no time of its own
  std::string ref;                 // the ref that was made up for a row without one

  std::string to_string() const;
  static RejectContext parse(std::string_view text);
};

struct Rejection {
  std::string_view file;
  std::string_view reason;
  RejectContext context;
  std::vector<std::string_view> members;  // in JSON, the names of the columns that fields read
};

// Both results end with a line end, except that the header of JSON is empty.
std::string rejects_header(const Layout& layout);
std::string wrap_reject(const Row& row, const Rejection& rejection, const Layout& layout);

bool is_rejects_header(const Row& record);
Row unwrap_csv_reject(Row record, std::string_view delimiter);

// Returns the wrapped row, or `root` itself if it is not a rejected row.
json::Value unwrap_json_reject(json::Value root);
std::optional<std::string_view> json_reject_context(json::Value root);
std::vector<std::string> json_reject_members(json::Value root);

}  // namespace orderbase::importer
