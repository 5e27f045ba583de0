#include "importer/survey.h"

#include <fmt/format.h>

#include "base/text.h"
#include "importer/cells.h"
#include "importer/groups.h"
#include "importer/money_columns.h"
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
    return check_money_columns(std::move(group), *mapping_);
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
    if (!mapping_->fits(row)) return add_misshapen_row(row);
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
    for (const std::string_view ref : mapping_->possible_refs(row)) {
      survey_.doubtful_refs.try_emplace(hash_of(ref), row.line);
    }
    if (survey_.doubtful_refs.size() > kMaxDoubtfulRefs) {
      return error_at(row.line, fmt::format("too many rows up to here do not have the header's {} "
                                            "cells. Check the header and --delimiter",
                                            width_));
    }
    return {};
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

Result<> check_scattered_orders(Table table, const Mapping& mapping, const Survey& survey,
                                std::size_t max_held_bytes) {
  GroupReader groups(std::move(table), mapping, max_held_bytes);
  while (std::optional<Group> group = TRY(groups.next_whole(survey.scattered_refs))) {
    TRY(check_money_columns(*std::move(group), mapping));
  }
  return {};
}

}  // namespace orderbase::importer
