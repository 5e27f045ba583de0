#include "importer/survey.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/cells.h"
#include "importer/groups.h"
#include "importer/repeats.h"

namespace orderbase::importer {
namespace {

constexpr std::size_t kMaxDoubtfulRefs = 100'000;

class Surveyor {
 public:
  Surveyor(const Mapping& mapping, const Record& header)
      : mapping_(&mapping),
        width_(header.cells.size()),
        survey_{.content_hash = hash_of(header.text)} {}

  Result<> add(Group group) {
    for (const Record& row : group.rows) TRY(add_row(row));
    if (group.ref.empty()) return {};
    TRY(refs_.add(hash_of(group.ref), group.memory_bytes));
    return check_amount_column(std::move(group));
  }

  Result<Survey> finish(std::size_t max_held_bytes) && {
    std::optional<RepeatFinder::Hashes> scattered = TRY(std::move(refs_).finish(max_held_bytes));
    if (!scattered) {
      return Error{ErrorCode::kTooLarge,
                   "the rows of too many orders are not next to each other. Sort the file by order "
                   "number, or give more --memory"};
    }
    survey_.scattered_refs = *std::move(scattered);
    return std::move(survey_);
  }

 private:
  Result<> add_row(const Record& row) {
    ++survey_.rows;
    survey_.content_hash = hash_of(row.text, survey_.content_hash);
    if (row.cells.size() != width_) return add_misshapen_row(row);
    for (const FieldInfo& info : all_fields()) {
      if (info.kind == Kind::kNumber && may_have_decimal_comma(mapping_->cell(row, info.field))) {
        survey_.has_decimal_commas = true;
      }
    }
    return {};
  }

  // A stray or missing delimiter may have moved the row's order number, and its order must not be
  // stored without it.
  Result<> add_misshapen_row(const Record& row) {
    const std::size_t column = mapping_->source(Field::kRef).column.value_or(0);
    if (column == 0 || !mapping_->has_item_columns()) return {};
    const std::size_t size = row.cells.size();
    const std::size_t first = column - std::min(column, width_ - std::min(width_, size));
    const std::size_t last = column + (size - std::min(width_, size));
    for (std::size_t i = first; i <= last && i < size; ++i) {
      survey_.doubtful_refs.try_emplace(hash_of(row.cells[i]), row.line);
    }
    if (survey_.doubtful_refs.size() > kMaxDoubtfulRefs) {
      return error_at(row.line, fmt::format("too many rows up to here do not have the header's {} "
                                            "cells. Check the header and --delimiter",
                                            width_));
    }
    return {};
  }

  // "Amount" may be the item's, the order's or the whole basket's. Most orders read well enough
  // either way, so one that shows that it is not the order's stops them all.
  Result<> check_amount_column(Group group) const {
    const Mapping::Source& amount = mapping_->source(Field::kAmount);
    if (group.rows.size() == 1 || !amount.column || amount.chosen) return {};
    if (!mapping_->has_item_columns()) return {};
    const std::vector<Rows> orders = split_by_parties(std::move(group.rows), *mapping_);
    const auto doubt = [&](std::string_view meaning, std::string_view option) {
      return error_at(
          orders.front().front().line,
          fmt::format("in order {}, the column {} looks like {}. If it is, give {}; "
                      "if not, give --map amount=COLUMN",
                      excerpt(group.ref), excerpt(mapping_->column_names()[*amount.column]),
                      meaning, option));
    };
    if (std::ranges::any_of(orders, [&](const Rows& rows) { return has_item_amounts(rows); })) {
      return doubt("each item's total", "--map item.total=COLUMN");
    }
    if (has_basket_amount(orders)) {
      return doubt("the total of several sellers", "--map amount= to add up the items");
    }
    return {};
  }

  bool has_item_amounts(const Rows& rows) const {
    const std::optional<Decimal> first = number(rows.front(), Field::kAmount);
    if (rows.size() == 1 || !first) return false;
    const auto differs = [&](const Record& row) {
      return number(row, Field::kAmount).value_or(*first) != *first;
    };
    const auto is_own = [&](const Record& row) { return is_quantity_times_price(row); };
    return std::ranges::any_of(rows, differs) ||
           (!first->is_zero() && std::ranges::all_of(rows, is_own));
  }

  bool has_basket_amount(const std::vector<Rows>& orders) const {
    const Record& top = orders.front().front();
    const std::optional<Decimal> first = number(top, Field::kAmount);
    if (orders.size() == 1 || !first || is_quantity_times_price(top)) return false;
    return std::ranges::all_of(orders, [&](const Rows& rows) {
      return number(rows.front(), Field::kAmount).value_or(*first) == *first;
    });
  }

  bool is_quantity_times_price(const Record& row) const {
    const std::optional<Decimal> quantity = number(row, Field::kItemQuantity);
    const std::optional<Decimal> price = number(row, Field::kItemPrice);
    return quantity && price && number(row, Field::kAmount) == *quantity * *price;
  }

  std::optional<Decimal> number(const Record& row, Field field) const {
    const std::string_view cell = mapping_->cell(row, field);
    if (cell.empty() || row.cells.size() != width_) return std::nullopt;
    const Result<Decimal> value = read_number(cell, {}, info_of(field).name);
    return value ? std::optional(*value) : std::nullopt;
  }

  const Mapping* mapping_;
  std::size_t width_;
  Survey survey_;
  RepeatFinder refs_;
};

}  // namespace

Result<Survey> survey_table(Table table, const Mapping& mapping, std::size_t max_held_bytes) {
  Surveyor surveyor(mapping, table.header());
  GroupReader groups(std::move(table), mapping, max_held_bytes);
  while (std::optional<Group> group = TRY(groups.next())) TRY(surveyor.add(*std::move(group)));
  return std::move(surveyor).finish(max_held_bytes);
}

}  // namespace orderbase::importer
