#include "importer/fold/footers.h"

#include <algorithm>
#include <array>

#include "importer/fold/groups.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"

namespace orderbase::importer {
namespace {

constexpr std::string_view kTotalLabels =
    "total totals subtotal grandtotal sum somme soma suma gesamtsumme totalamount totalorders "
    "openingbalance closingbalance "
    "summe gesamt totale totaal 合计 总计 小计 汇总 合計 總計";

bool has_digit(std::string_view text) {
  return std::ranges::any_of(text, is_digit);
}

// Matches "Total" or "Total (2 orders)", but not a product such as "Total Care".
bool is_total_label(std::string_view text) {
  const std::size_t suffix = std::min({text.find_first_of("(:"), text.find("（"), text.find("：")});
  return is_among(Heading::parse(text.substr(0, suffix)).word, kTotalLabels);
}

// Also matches "Total sales" or "Transactions Total". That is safe in a column of order numbers or
// dates.
bool has_total_label(std::string_view text) {
  return !text.empty() && !has_digit(text) &&
         (is_total_label(text) || is_total_label(text.substr(0, text.find(' '))) ||
          is_total_label(text.substr(text.rfind(' ') + 1)));
}

bool is_a_header(const Row& row) {
  if (!row.fault.empty() || has_digit(row.text)) return false;
  std::size_t known = 0;
  for (std::size_t column = 0; column < row.cells.size(); ++column)
    known += is_field_heading(row.cells[column]) ? 1 : 0;
  return known >= 2 && 2 * known > row.cells.count_filled();
}

// Matches "# Page 2", "-- end --" or "Exported by: Ann", but not #1001, -5 or 10:30.
bool is_marked_as_a_note(std::string_view text) {
  constexpr std::string_view kMarks = "#-*=_";
  if (text.size() > 1 && kMarks.find(text[0]) != std::string_view::npos &&
      (text[1] == ' ' || text[1] == text[0])) {
    return true;
  }
  const std::size_t colon = std::min(text.find(':'), text.find("："));
  if (colon == std::string_view::npos || has_digit(text.substr(0, colon))) return false;
  return text[colon] != ':' || colon + 1 == text.size() || text[colon + 1] == ' ';
}

// A data row that was saved with another delimiter, or wholly in quotes, must not pass for prose.
bool is_prose(std::string_view text) {
  const auto delimiters = std::ranges::count_if(
      text, [](char c) { return c == ',' || c == ';' || c == '\t' || c == '|'; });
  const bool has_words =
      std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; }) ||
      (text.find(' ') != std::string_view::npos && std::ranges::any_of(text, is_letter));
  return has_words && delimiters < 2;
}

class RowFeatures {
 public:
  RowFeatures(const Row& row, const ReadSpec& spec) : row_(&row), mapping_(&spec.mapping) {
    for (std::size_t column = 0; column < spec.layout.columns.size(); ++column) {
      const std::string_view cell = row.cells[column];
      if (cell.empty()) continue;
      if (filled_++ == 0) {
        first_ = cell;
      } else if (!has_digit(cell) && code_of(cell).empty()) {
        has_more_words_ = true;
      }
    }
  }

  bool is_labelled_total() const {
    return !has_more_words_ && lacks(Field::kRef) && lacks(Field::kCreatedAt) &&
           is_total_label(first_);
  }

  bool is_note(std::size_t columns) const {
    const bool fits = row_->fault.empty();
    if (fits && (is_filled(Field::kItemSku) || is_filled(Field::kItemName))) return false;
    if (fits && (!lacks(Field::kAmount) || columns == 1)) return false;
    if (filled_ == 1 && is_prose(first_)) return true;
    return 2 * filled_ <= columns + 1 && is_marked_as_a_note(first_);
  }

  // A row with the wrong number of cells is never nameless, since its names may be in other
  // columns.
  bool is_nameless() const {
    constexpr std::array kNaming{Field::kRef, Field::kBuyer, Field::kItemSku, Field::kItemName};
    const auto is_named = [&](Field field) {
      return is_filled(field) || mapping_->origin(field).has_default;
    };
    return row_->fault.empty() && !is_filled(Field::kCreatedAt) &&
           std::ranges::any_of(kNaming, [&](Field field) { return mapping_->has_column(field); }) &&
           std::ranges::none_of(kNaming, is_named);
  }

 private:
  bool is_filled(Field field) const { return !mapping_->cell(*row_, field).empty(); }

  // A cell that holds the row's label counts as empty, because the label may be in any column.
  bool lacks(Field field) const {
    return !row_->fault.empty() || !is_filled(field) || mapping_->cell(*row_, field) == first_;
  }

  const Row* row_;
  const Mapping* mapping_;
  std::string_view first_;
  std::size_t filled_ = 0;
  bool has_more_words_ = false;
};

// A real order may equal the sum of the others by chance, so a totals row must also lack a buyer,
// an order number and a date.
bool may_be_totals(const Row& row, const Mapping& mapping) {
  const std::string_view ref = mapping.cell(row, Field::kRef);
  return (mapping.has_column(Field::kBuyer) || mapping.has_column(Field::kRef) ||
          mapping.has_column(Field::kCreatedAt)) &&
         !has_digit(ref) && (ref.empty() || ref.size() > 2) &&
         mapping.cell(row, Field::kBuyer).empty() &&
         !has_digit(mapping.cell(row, Field::kCreatedAt));
}

}  // namespace

RowRole role_of(const Row& row, const ReadSpec& spec) {
  if (spec.layout.is_json()) return RowRole::kData;
  const Mapping& mapping = spec.mapping;
  const auto is_label = [&](Field field) { return has_total_label(mapping.cell(row, field)); };
  const bool has_a_number = has_digit(mapping.cell(row, Field::kRef));
  if (!spec.layout.is_rejects && !has_a_number &&
      (is_label(Field::kRef) || is_label(Field::kCreatedAt)))
    return RowRole::kNonData;
  // This fast path decides nearly every row.
  const bool is_dated = has_digit(mapping.cell(row, Field::kCreatedAt));
  if (row.fault.empty() && is_dated && row.cells.count_filled() > 1) return RowRole::kData;

  if (spec.layout.header && is_a_header(row)) return RowRole::kOtherHeader;
  const RowFeatures features(row, spec);
  const bool is_non_data = row.start.offset == spec.totals_offset || features.is_labelled_total() ||
                           features.is_note(spec.layout.columns.size());
  // Every row of a rejects file was a data row in its source, and must still be counted as one.
  if (is_non_data && !spec.layout.is_rejects) return RowRole::kNonData;
  return features.is_nameless() ? RowRole::kNameless : RowRole::kData;
}

Result<bool> adds_up_the_file(const Row& last, const ReadSpec& spec) {
  const Mapping& mapping = spec.mapping;
  if (spec.layout.is_json() || !may_be_totals(last, mapping)) return false;
  std::array<Decimal, kFieldCount> sums{};
  std::uint64_t orders = 0;
  GroupReader groups = TRY(GroupReader::open(spec, spec.layout.rows_start));
  while (const std::optional<Group> group = TRY(groups.next())) {
    orders += group->rows.front().start.offset < last.start.offset ? 1 : 0;
    for (const Row& row : group->rows) {
      if (row.start.offset == last.start.offset || group->nameless_line) continue;
      for (std::size_t i = 0; i < kFieldCount; ++i) {
        sums[i] += mapping.likely_number(row, static_cast<Field>(i)).value_or(Decimal());
      }
    }
  }
  bool has_money = false;
  for (const FieldInfo& info : all_fields()) {
    const std::optional<Decimal> number = mapping.likely_number(last, info.field);
    if (!number) continue;
    if (*number != sums[static_cast<std::size_t>(info.field)]) return false;
    has_money = has_money || (info.field != Field::kItemQuantity && !number->is_zero());
  }
  return has_money && orders >= 2;
}

}  // namespace orderbase::importer
