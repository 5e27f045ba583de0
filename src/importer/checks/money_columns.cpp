#include "importer/checks/money_columns.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include <fmt/format.h>

#include "importer/mapping/column_names.h"

namespace orderbase::importer {
namespace {

using Orders = std::vector<const RowSet*>;

std::vector<Decimal> numbers_in(const Rows& rows, Field field, const Mapping& mapping) {
  std::vector<Decimal> numbers;
  for (const Row& row : rows) {
    if (const std::optional<Decimal> number = mapping.likely_number(row, field)) {
      numbers.push_back(*number);
    }
  }
  return numbers;
}

bool differ(const std::vector<Decimal>& numbers) {
  return std::ranges::adjacent_find(numbers, std::not_equal_to()) != numbers.end();
}

bool is_repeated(const Rows& rows, Field field, const Mapping& mapping) {
  return std::ranges::all_of(rows, [&](const Row& row) {
    return mapping.cell(row, field) == mapping.cell(rows.front(), field);
  });
}

std::optional<Decimal> item_total(const Row& row, const Mapping& mapping) {
  if (std::optional<Decimal> total = mapping.likely_number(row, Field::kItemTotal)) return total;
  const std::optional<Decimal> quantity = mapping.likely_number(row, Field::kItemQuantity);
  const std::optional<Decimal> price = mapping.likely_number(row, Field::kItemPrice);
  return quantity && price ? std::optional(*quantity * *price) : std::nullopt;
}

bool equals_item_total(const Row& row, Field field, const Mapping& mapping) {
  const std::optional<Decimal> total = item_total(row, mapping);
  return total && mapping.likely_number(row, field) == total;
}

Decimal distance(const Decimal& one, const Decimal& other) {
  return one > other ? one - other : other - one;
}

bool may_be_each_items(const Rows& rows, Field field, const Mapping& mapping) {
  if (field == Field::kAmount && is_repeated(rows, field, mapping)) return false;
  const std::vector<Decimal> numbers = numbers_in(rows, field, mapping);
  if (differ(numbers)) return true;
  if (field == Field::kAmount || numbers.size() < 2 || numbers.front().is_zero()) return false;
  // Equal refunds are taken for the order's only if an amount column shows that the file repeats an
  // order's money on each row, and they are not the items' totals.
  return !mapping.has_column(Field::kAmount) || std::ranges::all_of(rows, [&](const Row& row) {
    return equals_item_total(row, field, mapping);
  });
}

// Whether the amount is the order's according to its heading, or because the file uses the API's
// names.
bool is_named_as_the_orders(const Mapping& mapping) {
  const Mapping::Origin& amount = mapping.origin(Field::kAmount);
  const auto is_in_heading = [&](const char* word) {
    return amount.heading.word.find(word) != std::string::npos;
  };
  return std::ranges::any_of(std::array{"total", "order", "订单", "总"}, is_in_heading) ||
         (amount.name == "amount" && mapping.origin(Field::kRef).name == "ref");
}

enum class AmountScope : std::uint8_t { kItems, kBaskets };

Question question_about(Field field, std::string_view ref, AmountScope scope,
                        const ReadSpec& spec) {
  const Mapping::Origin& origin = spec.mapping.origin(field);
  const std::string column = option_name(spec.layout, origin.column.value());
  const std::string_view own = info_of(field).name;
  const Field of_item = field == Field::kAmount ? Field::kItemTotal : Field::kItemRefunded;
  std::vector<Option> suggested{{"--map", fmt::format("{}=", own)}};
  if (scope == AmountScope::kItems && !spec.mapping.origin(of_item).chosen)
    suggested = {{"--map", fmt::format("{}={}", info_of(of_item).name, column)}};
  return {fmt::format(
              "in order {}, the column {} looks like {}", excerpt(ref), excerpt(origin.name),
              scope == AmountScope::kItems ? "each item's own" : "the total of several sellers"),
          std::move(suggested),
          {{"--map", fmt::format("{}={}", own, column)}}};
}

bool may_be_the_baskets(const Orders& orders, Field field, const Mapping& mapping) {
  std::vector<Decimal> shares;
  for (const RowSet* order : orders) {
    const std::vector<Decimal> numbers = numbers_in(order->rows, field, mapping);
    if (!numbers.empty()) shares.push_back(numbers.front());
  }
  if (orders.size() == 1 || shares.empty() || differ(shares) || shares[0].is_zero()) return false;
  // A refund may be any part of an order, so the items' totals cannot confirm it.
  if (field == Field::kRefunded) return shares.size() > 1;
  return !std::ranges::all_of(orders, [&](const RowSet* order) {
    return equals_item_total(order->rows.front(), field, mapping);
  });
}

}  // namespace

std::optional<Question> question_money_columns(const std::vector<RowSet>& group,
                                               const ReadSpec& spec) {
  const Mapping& mapping = spec.mapping;
  if (!mapping.rows_are_items() || (group.size() == 1 && group.front().rows.size() == 1)) return {};
  Orders orders;
  for (const RowSet& row_set : group) {
    if (row_set.action == RowSet::Action::kImport) orders.push_back(&row_set);
  }
  for (const Field field : {Field::kAmount, Field::kRefunded}) {
    const Mapping::Origin& origin = mapping.origin(field);
    if (!origin.column || origin.chosen) continue;
    const auto is_items = [&](const RowSet* order) {
      return may_be_each_items(order->rows, field, mapping);
    };
    if (std::ranges::any_of(orders, is_items))
      return question_about(field, orders.front()->ref, AmountScope::kItems, spec);
    if (may_be_the_baskets(orders, field, mapping))
      return question_about(field, orders.front()->ref, AmountScope::kBaskets, spec);
  }
  return std::nullopt;
}

void RepeatedAmounts::add(const RowSet& order, const Mapping& mapping) {
  const Rows& rows = order.rows;
  if (is_proven_total_ || rows.size() == 1) return;
  const std::vector<Decimal> amounts = numbers_in(rows, Field::kAmount, mapping);
  if (amounts.empty() || amounts.front().is_zero()) return;
  std::vector<Decimal> totals;
  for (const Row& row : rows) {
    if (const std::optional<Decimal> total = item_total(row, mapping)) totals.push_back(*total);
  }
  const bool is_priced = totals.size() == rows.size();
  const Decimal sum = std::accumulate(totals.begin(), totals.end(), Decimal());
  is_proven_total_ = amounts.size() < rows.size() || differ(totals) ||
                     (is_priced && distance(amounts[0], sum) <= distance(amounts[0], totals[0]));
  fits_an_item_ = fits_an_item_ || is_priced;
  if (ambiguous_orders_++ == 0) first_ref_ = order.ref;
}

void RepeatedAmounts::append(const RepeatedAmounts& later) {
  is_proven_total_ = is_proven_total_ || later.is_proven_total_;
  fits_an_item_ = fits_an_item_ || later.fits_an_item_;
  if (ambiguous_orders_ == 0) first_ref_ = later.first_ref_;
  ambiguous_orders_ += later.ambiguous_orders_;
}

std::optional<Question> RepeatedAmounts::question(const ReadSpec& spec) const {
  const Mapping& mapping = spec.mapping;
  constexpr std::uint64_t kTooManyForChance = 3;
  if (mapping.origin(Field::kAmount).chosen || is_proven_total_ || ambiguous_orders_ == 0)
    return {};
  if (!fits_an_item_ && (is_named_as_the_orders(mapping) || ambiguous_orders_ >= kTooManyForChance))
    return {};
  return question_about(Field::kAmount, first_ref_, AmountScope::kItems, spec);
}

}  // namespace orderbase::importer
