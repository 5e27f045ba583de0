#include "orders/postings.h"

#include <algorithm>
#include <tuple>

namespace orderbase {
namespace {

auto account_of(const AccountChange& change) {
  return std::tie(change.party, change.symbol);
}

void add_part(std::optional<Decimal>& sum, const std::optional<Decimal>& part) {
  if (part) sum = sum ? *sum + *part : *part;
}

// Sorts the changes, and adds up those of one account.
void merge_by_account(std::vector<AccountChange>& changes) {
  if (changes.empty()) return;
  std::ranges::sort(changes, {}, account_of);
  auto last = changes.begin();
  for (auto next = last + 1; next != changes.end(); ++next) {
    if (account_of(*next) == account_of(*last)) {
      add_part(last->balance, next->balance);
      add_part(last->held, next->held);
    } else if (++last != next) {
      *last = std::move(*next);
    }
  }
  changes.erase(last + 1, changes.end());
}

}  // namespace

std::vector<AccountChange> account_changes(const Order& order, std::uint32_t fixed_before,
                                           std::span<const Hold> holds_before) {
  std::vector<AccountChange> changes;
  changes.reserve(2 + 2 * order.legs.size() + holds_before.size() + order.holds().size());
  for_each_change(order, fixed_before, holds_before,
                  [&](AccountChange change) { changes.push_back(std::move(change)); });
  merge_by_account(changes);
  return changes;
}

std::vector<std::string_view> other_parties(const Order& order) {
  std::vector<std::string_view> parties;
  const auto add = [&](std::string_view party) {
    if (party != order.buyer && party != order.seller) parties.push_back(party);
  };
  for (const Version& version : order.history) {
    for (const LegPosting& leg : version.legs) {
      add(leg.from);
      add(leg.to);
    }
    for (const Hold& hold : version.holds) add(hold.party);
  }
  std::ranges::sort(parties);
  parties.erase(std::unique(parties.begin(), parties.end()), parties.end());
  return parties;
}

std::vector<Hold> holds_for(const Order& order) {
  std::vector<AccountChange> changes;
  changes.reserve(2 + 2 * order.legs.size());
  const auto add = [&](std::string_view from, std::string_view to, std::string_view symbol,
                       const Decimal& amount) {
    if (amount.is_zero()) return;
    changes.push_back({from, symbol, -amount});
    changes.push_back({to, symbol, amount});
  };
  add(order.buyer, order.seller, order.symbol, order.amount - order.refunded - order.settled());
  for (const Leg& leg : order.legs)
    add(leg.from, leg.to, leg.symbol, leg.amount - leg.refunded - leg.settled);
  merge_by_account(changes);

  std::vector<Hold> holds;
  for (const AccountChange& change : changes) {
    if (change.balance->sign() < 0)
      holds.push_back({std::string(change.party), std::string(change.symbol), -*change.balance});
  }
  return holds;
}

}  // namespace orderbase
