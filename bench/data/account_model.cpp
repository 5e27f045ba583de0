#include "data/account_model.h"

#include <algorithm>

#include <fmt/format.h>

#include "data/columns.h"
#include "system/host.h"

namespace orderbase::bench {
namespace {

constexpr std::ptrdiff_t kAccountKeyCells = 2;

bool same_account(const Row& actual, const Row& expected) {
  const auto same_amount = [](const std::string& left, const std::string& right) {
    return same_cell(CellKind::kDecimal, left, right);
  };
  return actual.size() == expected.size() &&
         std::equal(actual.begin(), actual.begin() + kAccountKeyCells, expected.begin()) &&
         std::equal(actual.begin() + kAccountKeyCells, actual.end(),
                    expected.begin() + kAccountKeyCells, same_amount);
}

Result<> check_zero_sums(const Answer& rows) {
  std::map<std::string, Decimal> sums;
  for (const Row& cells : rows) sums[cells.at(1)] += TRY(Decimal::parse(cells.at(2), "balance"));
  for (const auto& [symbol, sum] : sums) {
    if (!sum.is_zero())
      return failure(fmt::format("wrong answer: {} sums to {}", symbol, sum.to_string()));
  }
  return {};
}

}  // namespace

void AccountModel::add_paid(const CreateOrder& order) {
  for (const auto& [key, change] : net_changes(order)) accounts_[key].balance += change;
}

void AccountModel::add_held(const CreateOrder& order) {
  for (const auto& [key, change] : net_changes(order)) {
    if (change.sign() < 0) accounts_[key].held -= change;
  }
}

void AccountModel::add_released(const CreateOrder& order) {
  for (const auto& [key, change] : net_changes(order)) {
    if (change.sign() < 0) accounts_.try_emplace(key);
  }
}

Decimal AccountModel::balance(const BalanceOf& account) const {
  return accounts_.at({account.party, account.symbol}).balance;
}

Result<> AccountModel::check(const Answer& rows) const {
  if (rows.size() != size())
    return failure(fmt::format("wrong answer: {} accounts, not {}", rows.size(), size()));
  TRY(check_zero_sums(rows));
  auto actual = rows.begin();
  for (const auto& [key, sums] : accounts_) {
    const Row expected{key.first, key.second, sums.balance.to_string(), sums.held.to_string(),
                       (sums.balance - sums.held).to_string()};
    if (!same_account(*actual, expected)) {
      return failure(fmt::format("wrong answer: an account is {}, not {}", fmt::join(*actual, ","),
                                 fmt::join(expected, ",")));
    }
    ++actual;
  }
  return {};
}

std::map<AccountModel::Key, Decimal> AccountModel::net_changes(const CreateOrder& order) {
  std::map<Key, Decimal> changes;
  changes[{order.buyer, order.symbol}] -= order.amount;
  changes[{order.seller, order.symbol}] += order.amount;
  if (!order.legs) return changes;
  for (const LegRequest& leg : *order.legs) {
    const std::string symbol = leg.symbol.value_or(order.symbol);
    changes[{leg.from.value_or(order.seller), symbol}] -= leg.amount;
    changes[{leg.to, symbol}] += leg.amount;
  }
  return changes;
}

}  // namespace orderbase::bench
