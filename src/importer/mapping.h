#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/decimal.h"
#include "base/result.h"
#include "importer/csv_reader.h"
#include "importer/fields.h"

namespace orderbase::importer {

// What the user has said about fields.
struct Choices {
  std::map<Field, std::string> columns;    // --map: a name, a number from 1, or empty for none
  std::map<Field, std::string> constants;  // --set
  std::map<Field, std::string> defaults;   // --default

  // Refuses those that no file could satisfy.
  Result<> check() const;
};

// Where each field's value comes from in the rows of one file.
class Mapping {
 public:
  struct Source {
    std::optional<std::size_t> column;
    std::string fallback;  // for an empty cell, or no column
    bool chosen = false;   // by the user, not by the column's name
  };

  // Fields that `choices` leave open go by the usual column names. Where two columns fit one
  // field, or nothing gives an amount or a symbol, the error names the option to give.
  static Result<Mapping> resolve(const Record& header, const Choices& choices);

  // The header, with repeated and missing names made unique.
  const std::vector<std::string>& column_names() const { return column_names_; }
  // The columns that no field reads, which go to `detail`.
  const std::vector<std::size_t>& other_columns() const { return other_columns_; }

  const Source& source(Field field) const { return sources_[static_cast<std::size_t>(field)]; }
  bool has_column(Field field) const { return source(field).column.has_value(); }
  bool has(Field field) const { return has_column(field) || !source(field).fallback.empty(); }
  bool has_item_columns() const;

  // Whether the row has as many cells as the header.
  bool fits(const Record& row) const { return row.cells.size() == column_names_.size(); }

  // Empty if the field has no column, or the row ends before it.
  std::string_view cell(const Record& row, Field field) const {
    const std::optional<std::size_t>& column = source(field).column;
    return column && *column < row.cells.size() ? row.cells[*column] : std::string_view();
  }

  // The cell, or else the fallback.
  std::string_view value(const Record& row, Field field) const {
    const std::string_view text = cell(row, field);
    return text.empty() ? source(field).fallback : text;
  }

  // For weighing evidence: nothing unless the row fits and the cell is a plain number.
  std::optional<Decimal> number(const Record& row, Field field) const;

  // Where a stray or missing delimiter may have moved the order number of a row that does not fit.
  std::vector<std::string_view> possible_refs(const Record& row) const;

 private:
  Source& source_to_set(Field field) { return sources_[static_cast<std::size_t>(field)]; }

  Result<> apply(const Choices& choices);
  Result<std::size_t> find_column(Field field, std::string_view wanted) const;
  Result<> recognise(const FieldInfo& info, const Record& header);
  Result<> check_complete(const Record& header) const;
  bool is_taken(std::size_t column) const;

  std::array<Source, kFieldCount> sources_;
  std::vector<std::string> column_names_;
  std::vector<std::size_t> other_columns_;
};

}  // namespace orderbase::importer
