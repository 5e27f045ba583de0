#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/decimal.h"
#include "base/result.h"
#include "importer/mapping/column_names.h"
#include "importer/mapping/fields.h"
#include "importer/mapping/user_options.h"
#include "importer/rows/layout.h"

// This folder decides which column gives each field of an order, from the user's options and the
// file's headings.
//
// A Mapping is built once for each file, and is then immutable and shared between threads. Nothing
// here is stored, so a crash loses nothing.
namespace orderbase::importer {

// Where each field's value comes from in the rows of one file.
class Mapping {
 public:
  // A part of a template: literal text, or a column.
  struct Part {
    std::string text;
    std::optional<std::size_t> column;
  };

  struct Origin {
    std::optional<std::size_t> column;  // a template gets a column after the file's own
    std::string name;                   // the column's, or the template's text
    std::vector<Part> parts;
    Heading heading;
    std::string fallback;  // for an empty cell, or no column
    bool chosen = false;   // set by an option, not recognised by its heading
    bool has_default = false;
    bool is_constant = false;
    std::optional<std::size_t> alternative;  // a second column that fits; it raises a question
    std::optional<std::size_t> namesake;  // a column that has the field's name, but goes to detail
  };

  struct Predicate {
    std::size_t column;
    std::string value;  // in any case; 0 is any zero, and empty is any cell that holds nothing
    bool is_negated = false;

    bool matches(std::string_view cell) const;
  };

  struct StatusRule {
    std::string status;
    Predicate predicate;
  };

  // Applies the user's options, and maps the remaining fields by their usual headings. If two
  // columns fit one field, or nothing gives the amount or the symbol, the error names the option to
  // give.
  static Result<Mapping> resolve(const Layout& layout, const UserOptions& user_options);

  const Origin& origin(Field field) const { return origins_[static_cast<std::size_t>(field)]; }
  bool has_column(Field field) const { return origin(field).column.has_value(); }
  bool has(Field field) const { return has_column(field) || !origin(field).fallback.empty(); }
  // Whether a field or a predicate reads the column.
  bool reads(std::size_t column) const;
  // Whether each row is an item of an order. If not, each row is a whole order.
  bool rows_are_items() const { return rows_are_items_; }

  // Whether the file is Orderbase's own CSV export, whose cells need no guessing.
  bool is_own_export() const { return is_own_export_; }
  bool ignores_sign() const { return ignores_sign_; }
  bool refs_per_buyer() const { return refs_per_buyer_; }

  // The columns that no field reads, which go to `detail`: a row's, and those of its JSON items.
  const std::vector<std::size_t>& other_columns() const { return other_columns_; }
  const std::vector<std::size_t>& other_item_columns() const { return other_item_columns_; }

  const std::vector<Predicate>& swap_when() const { return swap_when_; }
  const std::vector<Predicate>& skip_when() const { return skip_when_; }
  const std::vector<StatusRule>& status_when() const { return status_when_; }
  // Whether --skip-when leaves out every one of a JSON row's items, and so the row.
  bool skips_all_items(const Row& row) const;

  // Prepares a row that was just read. It adds the cells of templates and the possible_refs,
  // empties placeholders such as "N/A", and turns "usd" into "USD". It removes the JSON items that
  // --skip-when matches, unless it matches them all.
  void complete(Row& row) const;

  // Returns an empty text if the field has no column.
  std::string_view cell(const Cells& cells, Field field) const {
    const std::optional<std::size_t>& column = origin(field).column;
    return column ? cells[*column] : std::string_view();
  }
  std::string_view cell(const Row& row, Field field) const { return cell(row.cells, field); }

  // Returns the first filled cell among an order's rows.
  std::string_view cell(const Rows& rows, Field field) const;

  // Whether `row` leaves a cell of the order empty that `first` fills.
  bool is_continuation(const Row& row, const Row& first) const;

  // Guesses the field's number before the decimal mark is known. A faulty row gives nothing.
  std::optional<Decimal> likely_number(const Row& row, Field field) const;

 private:
  class Resolver;

  void find_possible_refs(Row& row) const;
  bool skips_item(const Cells& item) const;
  void clean(Cells& cells) const;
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
  std::vector<std::size_t> optional_columns_;  // a placeholder in these counts as empty
  std::vector<std::size_t> other_columns_;
  std::vector<std::size_t> other_item_columns_;
  std::vector<Predicate> swap_when_;
  std::vector<Predicate> skip_when_;
  std::vector<Predicate> skip_item_when_;
  std::vector<StatusRule> status_when_;
};

std::string_view first_filled(const Rows& rows, std::size_t column);

}  // namespace orderbase::importer
