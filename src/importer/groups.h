#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/result.h"
#include "importer/footers.h"
#include "importer/mapping.h"
#include "importer/table.h"

// Which rows belong together.
namespace orderbase::importer {

using Rows = std::vector<Record>;

// Rows with one order number, or a single row without one.
struct Group {
  std::string ref;
  std::uint64_t position = 0;  // of its first row among the data rows, from 1
  Rows rows;                   // never empty
  std::size_t memory_bytes = 0;
  std::optional<std::uint64_t> footer_line;  // of a row of totals among them
};

class GroupReader {
 public:
  // The mapping must outlive the reader. A group above `max_bytes` of memory is an error.
  GroupReader(Table table, const Mapping& mapping, std::size_t max_bytes)
      : table_(std::move(table)), mapping_(&mapping), max_bytes_(max_bytes), footers_(mapping) {}

  // Adjacent rows. Nothing at the end.
  Result<std::optional<Group>> next();
  // The same, except that the refs with these hashes come last, each with all its rows.
  Result<std::optional<Group>> next_whole(const std::unordered_set<std::uint64_t>& scattered_refs);

  // Repeats of the header, which files that were joined together have.
  std::uint64_t skipped_rows() const { return skipped_rows_; }

 private:
  Result<> read_ahead();
  bool continues(const Group& group, const Record& row, bool is_footer) const;

  Table table_;
  const Mapping* mapping_;
  std::size_t max_bytes_;
  FooterFinder footers_;
  std::optional<Record> ahead_;
  bool ahead_is_footer_ = false;
  std::map<std::string, Group> scattered_;
  std::uint64_t grouped_rows_ = 0;
  std::uint64_t skipped_rows_ = 0;
};

// An order number is one order for each of its sellers, as in a marketplace's basket. Where rows
// are not items it is also one for each buyer, as in the legs of a trade. A row with no buyer or
// seller has that of the row before it.
std::vector<Rows> split_by_parties(Rows rows, const Mapping& mapping);

}  // namespace orderbase::importer
