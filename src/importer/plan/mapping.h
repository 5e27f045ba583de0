#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/decimal.h"
#include "base/result.h"
#include "importer/plan/choices.h"
#include "importer/plan/fields.h"
#include "importer/plan/headings.h"
#include "importer/rows/layout.h"

namespace orderbase::importer {

// Where each field's value comes from in the rows of one file.
class Mapping {
 public:
  // Of a template: the text, or else a column.
  struct Part {
    std::string text;
    std::optional<std::size_t> column;
  };

  struct Origin {
    std::optional<std::size_t> column;  // for a template, one past the file's own
    std::string name;                   // the column's, or the template's text
    std::vector<Part> parts;
    Heading heading;
    std::string fallback;  // for an empty cell, or no column
    bool chosen = false;   // by the user, not by the column's name
    bool has_default = false;
    bool is_constant = false;
    std::optional<std::size_t> rival;  // a column whose name fits as well, which raises a question
  };

  struct Test {
    std::size_t column;
    std::string value;  // in any case; 0 is any zero, and empty is any cell that holds nothing
    bool is_negated = false;

    bool matches(std::string_view cell) const;
  };

  struct StatusTest {
    std::string status;
    Test test;
  };

  // Fields that `choices` leave open go by the usual column names. Where two columns fit one
  // field, or nothing gives an amount or a symbol, the error names the option to give.
  static Result<Mapping> resolve(const Layout& layout, const Choices& choices);

  const Origin& origin(Field field) const { return origins_[static_cast<std::size_t>(field)]; }
  bool has_column(Field field) const { return origin(field).column.has_value(); }
  bool has(Field field) const { return has_column(field) || !origin(field).fallback.empty(); }
  // Whether a field or a test reads the column.
  bool reads(std::size_t column) const;
  // If not, a row is a whole order.
  bool rows_are_items() const { return rows_are_items_; }

  // Whether the file is a CSV export of Orderbase, whose cells mean just what they say.
  bool is_own_export() const { return is_own_export_; }
  bool ignores_sign() const { return ignores_sign_; }
  bool refs_per_buyer() const { return refs_per_buyer_; }

  // The columns that no field reads, which go to `detail`: a row's, and those of its JSON items.
  const std::vector<std::size_t>& other_columns() const { return other_columns_; }
  const std::vector<std::size_t>& other_item_columns() const { return other_item_columns_; }

  const std::vector<Test>& swap_when() const { return swap_when_; }
  const std::vector<Test>& skip_when() const { return skip_when_; }
  const std::vector<StatusTest>& status_when() const { return status_when_; }
  // Whether --skip-when leaves out every one of a JSON row's items, and so the row.
  bool skips_all_items(const Row& row) const;

  // Adds to a row as it was read the cells of its templates, and its possible_refs. A placeholder
  // such as "N/A" becomes empty, and "usd" becomes "USD". JSON items that are skipped go, unless
  // all are.
  void complete(Row& row) const;

  // Empty if the field has no column.
  std::string_view cell(const Cells& cells, Field field) const {
    const std::optional<std::size_t>& column = origin(field).column;
    return column ? cells[*column] : std::string_view();
  }
  std::string_view cell(const Row& row, Field field) const { return cell(row.cells, field); }

  // Of an order's rows, the first that is filled.
  std::string_view cell(const Rows& rows, Field field) const;

  // Whether `row` leaves it to `first` to describe their order.
  bool is_continuation(const Row& row, const Row& first) const;

  // For weighing evidence before the file's decimal mark is known. Nothing for a faulty row.
  std::optional<Decimal> likely_number(const Row& row, Field field) const;

 private:
  class Resolver;

  void find_possible_refs(Row& row) const;
  bool skips_item(const Cells& item) const;
  void tidy(Cells& cells) const;
  void fill_templates(Cells& cells, bool of_json_item) const;

  std::array<Origin, kFieldCount> origins_;
  std::size_t width_ = 0;
  bool is_json_ = false;
  bool rows_are_items_ = false;
  bool has_item_array_ = false;
  bool is_own_export_ = false;
  bool ignores_sign_ = false;
  bool refs_per_buyer_ = false;
  std::vector<Field> templated_;
  std::vector<std::size_t> optional_columns_;  // in which a placeholder is empty
  std::vector<std::size_t> other_columns_;
  std::vector<std::size_t> other_item_columns_;
  std::vector<Test> swap_when_;
  std::vector<Test> skip_when_;
  std::vector<Test> skip_item_when_;
  std::vector<StatusTest> status_when_;
};

std::string_view first_filled(const Rows& rows, std::size_t column);

}  // namespace orderbase::importer
