#include "importer/plan/money_columns.h"

#include <algorithm>
#include <array>
#include <functional>

#include <fmt/format.h>

namespace orderbase::importer {
namespace {

using Orders = std::vector<const Candidate*>;

struct MoneyColumn {
  Field field;
  std::string_view if_items;    // the option to give if it is each item's
  std::string_view if_baskets;  // and if it is that of several sellers
};

constexpr std::array<MoneyColumn, 2> kMoneyColumns{{
    {Field::kAmount, "--map item.total=COLUMN", "--map amount= to add up the items"},
    {Field::kRefunded, "--map item.refunded=COLUMN", "--map refunded= to leave refunds out"},
}};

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

bool equals_item_total(const Row& row, Field field, const Mapping& mapping) {
  const std::optional<Decimal> quantity = mapping.likely_number(row, Field::kItemQuantity);
  const std::optional<Decimal> price = mapping.likely_number(row, Field::kItemPrice);
  std::optional<Decimal> total = mapping.likely_number(row, Field::kItemTotal);
  if (!total && quantity && price) total = *quantity * *price;
  return total && mapping.likely_number(row, field) == total;
}

bool may_be_each_items(const Rows& rows, Field field, const Mapping& mapping) {
  const std::vector<Decimal> numbers = numbers_in(rows, field, mapping);
  if (differ(numbers)) return true;
  if (numbers.size() < 2 || numbers.front().is_zero()) return false;
  // Only an amount column shows that the file repeats an order's money on its rows.
  return !mapping.has_column(Field::kAmount) || std::ranges::all_of(rows, [&](const Row& row) {
    return equals_item_total(row, field, mapping);
  });
}

bool may_be_the_baskets(const Orders& orders, Field field, const Mapping& mapping) {
  std::vector<Decimal> shares;
  for (const Candidate* order : orders) {
    const std::vector<Decimal> numbers = numbers_in(order->rows, field, mapping);
    if (!numbers.empty()) shares.push_back(numbers.front());
  }
  if (orders.size() == 1 || shares.empty() || differ(shares) || shares[0].is_zero()) return false;
  // A refund may be any part of an order, so the items cannot vouch for it.
  if (field == Field::kRefunded) return shares.size() > 1;
  return !std::ranges::all_of(orders, [&](const Candidate* order) {
    return equals_item_total(order->rows.front(), field, mapping);
  });
}

}  // namespace

Result<> check_money_columns(const std::vector<Candidate>& group, const Mapping& mapping) {
  if (!mapping.rows_are_items() || (group.size() == 1 && group.front().rows.size() == 1)) return {};
  Orders orders;
  for (const Candidate& candidate : group) {
    if (candidate.fate == Candidate::Fate::kOrder) orders.push_back(&candidate);
  }
  for (const MoneyColumn& money : kMoneyColumns) {
    const Mapping::Origin& origin = mapping.origin(money.field);
    if (!origin.column || origin.chosen) continue;
    const auto doubt = [&](std::string_view meaning, std::string_view option) {
      return error_at(orders.front()->rows.front().line(),
                      fmt::format("in order {}, the column {} looks like {}. If it is, give {}; "
                                  "if not, give --map {}=COLUMN",
                                  excerpt(orders.front()->ref), excerpt(origin.name), meaning,
                                  option, info_of(money.field).name));
    };
    const auto is_items = [&](const Candidate* order) {
      return may_be_each_items(order->rows, money.field, mapping);
    };
    if (std::ranges::any_of(orders, is_items)) return doubt("each item's own", money.if_items);
    if (may_be_the_baskets(orders, money.field, mapping)) {
      return doubt("the total of several sellers", money.if_baskets);
    }
  }
  return {};
}

}  // namespace orderbase::importer
