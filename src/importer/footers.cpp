#include "importer/footers.h"

#include <algorithm>

namespace orderbase::importer {
namespace {

// "Total" or "Total (2 orders)", but not a product such as "Total Care".
bool is_labelled(const Record& row) {
  const std::string_view label = *std::ranges::find_if_not(row.cells, &std::string::empty);
  const std::size_t remark =
      std::min({label.find_first_of("(:"), label.find("（"), label.find("：")});
  return is_among(label.substr(0, remark), "total totals subtotal grandtotal sum 合计 总计 小计");
}

}  // namespace

bool FooterFinder::is_footer(const Record& row) {
  const bool found = mapping_->cell(row, Field::kCreatedAt).empty() &&
                     (is_labelled(row) || is_nameless(row) || adds_up_the_rows_above(row));
  if (!found) count(row);
  return found;
}

// A row with the wrong number of cells may only have its names in the wrong place.
bool FooterFinder::is_nameless(const Record& row) const {
  constexpr std::array kNaming{Field::kRef, Field::kBuyer, Field::kItemSku, Field::kItemName};
  const auto has_column = [&](Field field) { return mapping_->has_column(field); };
  const auto is_filled = [&](Field field) { return !mapping_->cell(row, field).empty(); };
  return mapping_->fits(row) && std::ranges::any_of(kNaming, has_column) &&
         std::ranges::none_of(kNaming, is_filled);
}

// Real orders add up by chance too, so the row must also lack a buyer or an order number.
bool FooterFinder::adds_up_the_rows_above(const Record& row) const {
  const std::string_view ref = mapping_->cell(row, Field::kRef);
  const bool lacks_a_name =
      mapping_->has_column(Field::kBuyer) || (mapping_->has_column(Field::kRef) && ref.empty());
  if (orders_ < 2 || !lacks_a_name || !mapping_->cell(row, Field::kBuyer).empty()) return false;
  if (!ref.empty() && ref == last_ref_) return false;

  bool has_money = false;
  for (const FieldInfo& info : all_fields()) {
    const std::optional<Decimal> number = mapping_->number(row, info.field);
    if (!number) continue;
    if (*number != sums_[static_cast<std::size_t>(info.field)]) return false;
    has_money = has_money || (info.field != Field::kItemQuantity && !number->is_zero());
  }
  return has_money;
}

void FooterFinder::count(const Record& row) {
  const std::string_view ref = mapping_->cell(row, Field::kRef);
  if (ref.empty() ? last_ref_.empty() : ref != last_ref_) {
    ++orders_;
    last_ref_ = ref;
  }
  for (const FieldInfo& info : all_fields()) {
    if (const std::optional<Decimal> number = mapping_->number(row, info.field)) {
      sums_[static_cast<std::size_t>(info.field)] += *number;
    }
  }
}

}  // namespace orderbase::importer
