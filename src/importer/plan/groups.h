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
#include "importer/plan/reading.h"
#include "importer/rows/row_reader.h"

// Which rows belong together.
namespace orderbase::importer {

inline constexpr std::uint64_t kEndOfFile = std::numeric_limits<std::uint64_t>::max();

// Rows with one order number, or a single row without one.
struct Group {
  std::string ref;
  std::uint64_t position = 0;  // of its first row among the data rows that its reader read, from 1
  Rows rows;                   // never empty
  std::size_t memory_bytes = 0;
  std::optional<std::uint64_t> nameless_line;  // of a row among them that is probably totals

  // Refuses to grow past what any order could need.
  Result<> add(Row row);
};

// Rows that are no data: repeats of the header, notes and totals.
struct Remarks {
  static constexpr std::size_t kMaxExamples = 5;

  struct Example {
    std::uint64_t line;
    std::string text;
  };

  std::uint64_t count = 0;
  std::vector<Example> examples;
};

// Adjacent rows. It keeps nothing from one group to the next, so it can start at any group.
class GroupReader {
 public:
  // The reading must outlive the reader, which stops at the first group from `until` on.
  static Result<GroupReader> open(const Reading& reading, Position from,
                                  std::uint64_t until = kEndOfFile);

  // Nothing at the end.
  Result<std::optional<Group>> next();

  // Where the group after the last one starts. Nothing at the end of the file.
  std::optional<Position> next_start() const;
  // Those passed over since the last call.
  Remarks take_remarks() { return std::exchange(remarks_, {}); }

 private:
  GroupReader(std::unique_ptr<RowReader> rows, const Reading& reading, std::uint64_t until)
      : rows_(std::move(rows)), reading_(&reading), until_(until) {}

  Result<> read_ahead();
  bool continues(const Group& group, const Row& row) const;

  std::unique_ptr<RowReader> rows_;
  const Reading* reading_;
  std::uint64_t until_;
  std::optional<Row> ahead_;
  bool ahead_is_nameless_ = false;
  std::uint64_t grouped_rows_ = 0;
  Remarks remarks_;
};

}  // namespace orderbase::importer
