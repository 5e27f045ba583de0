#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "importer/mapping/read_spec.h"
#include "importer/rows/row_reader.h"

// Groups adjacent rows by their order number.
namespace orderbase::importer {

inline constexpr std::uint64_t kEndOfFile = std::numeric_limits<std::uint64_t>::max();

// Rows with one order number, or a single row without one.
struct Group {
  std::string ref;
  std::uint64_t position = 0;  // of its first row among the reader's data rows, from 1
  Rows rows;                   // never empty
  std::size_t memory_bytes = 0;
  std::optional<std::uint64_t> nameless_line;  // the line of a RowRole::kNameless row in it

  // Fails when the group is larger than any order could be.
  Result<> add(Row row);
};

// The rows that were passed over: repeats of the header, notes and totals.
struct NonDataRows {
  static constexpr std::size_t kMaxExamples = 5;

  struct Example {
    std::uint64_t line;
    std::string text;
  };

  std::uint64_t count = 0;
  std::vector<Example> examples;
};

// Reads groups of adjacent rows. It keeps no state between groups, so it can start at any group.
class GroupReader {
 public:
  // `spec` must outlive the reader. The reader stops before the first group that starts at or after
  // the offset `until`.
  static Result<GroupReader> open(const ReadSpec& spec, Position from,
                                  std::uint64_t until = kEndOfFile);

  // Returns nothing at the end.
  Result<std::optional<Group>> next();

  // Returns where the next group starts, or nothing at the end of the file.
  std::optional<Position> next_start() const;
  // Returns the rows that were passed over since the last call.
  NonDataRows take_non_data_rows() { return std::exchange(non_data_rows_, {}); }

 private:
  GroupReader(std::unique_ptr<RowReader> rows, const ReadSpec& spec, std::uint64_t until)
      : rows_(std::move(rows)), spec_(&spec), until_(until) {}

  Result<> read_ahead();
  bool continues(const Group& group, const Row& row) const;

  std::unique_ptr<RowReader> rows_;
  const ReadSpec* spec_;
  std::uint64_t until_;
  std::optional<Row> ahead_;
  bool ahead_is_nameless_ = false;
  std::uint64_t grouped_rows_ = 0;
  NonDataRows non_data_rows_;
};

}  // namespace orderbase::importer
