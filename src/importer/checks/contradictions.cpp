#include "importer/checks/contradictions.h"

#include <fmt/format.h>

#include "base/text.h"
#include "importer/checks/column_check.h"
#include "importer/mapping/column_names.h"
#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

class RefCheck : public ColumnCheck {
 public:
  using ColumnCheck::ColumnCheck;

  std::optional<Question> finer_ref(std::uint64_t orders_with_several_rows) const {
    const Mapping::Origin& amount = mapping_->origin(Field::kAmount);
    const bool rows_may_be_lines = has_any_of(amount.heading.word, "total order 总 订单") ||
                                   has_any_of(word_, "line item product");
    if (is_chosen(Field::kRef) || amount.chosen || seen_->distinct == 0) return std::nullopt;
    if (seen_->distinct < orders_with_several_rows ||
        (rows_may_be_lines && kind_ != ColumnKind::kId))
      return std::nullopt;
    // Beside product columns, a plain "id" column numbers the lines of one order.
    const bool has_products = is_among(mapping_->origin(Field::kItemName).heading.word,
                                       info_of(Field::kItemName).usual_names) ||
                              mapping_->has_column(Field::kItemQuantity);
    if (has_products && (kind_ != ColumnKind::kId || word_ == "id" || rows_may_be_lines))
      return std::nullopt;
    return ask(fmt::format("tells apart rows that have one {}, so each may be an order of its own",
                           excerpt(mapping_->origin(Field::kRef).name)),
               {{"--map", "ref=" + name_}});
  }
};

}  // namespace

Questions question_mapping(const OrderStats& stats, const ReadSpec& spec) {
  Questions questions;
  if (const Mapping::Origin& amount = spec.mapping.origin(Field::kAmount); amount.alternative) {
    const auto choose = [&](std::size_t column) {
      return std::vector<Option>{{"--map", "amount=" + option_name(spec.layout, column)}};
    };
    questions.push_back(
        {fmt::format("the column {} may be the amount, in place of {}",
                     excerpt(spec.layout.columns[*amount.alternative].name), excerpt(amount.name)),
         choose(*amount.alternative), choose(amount.column.value())});
  }
  check_each_column<RefCheck>(
      stats, spec,
      [&](const RefCheck& column) { return column.finer_ref(stats.with_several_rows); }, questions);
  return questions;
}

Questions question_money(const OrderStats& stats, const ReadSpec& spec,
                         const UserOptions& user_options) {
  Questions questions;
  if (spec.mapping.is_own_export()) return questions;
  check_currency(stats, spec, questions);
  check_status(stats, spec, questions);
  check_total(stats, spec, questions);
  check_direction(stats, spec, user_options, questions);
  return questions;
}

}  // namespace orderbase::importer
