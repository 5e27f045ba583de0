#include "store/model/answers.h"

#include <algorithm>
#include <map>

namespace orderbase::answers {
namespace {

bool is_wanted(const std::vector<std::string>& wanted, const std::string& value) {
  return wanted.empty() || std::find(wanted.begin(), wanted.end(), value) != wanted.end();
}

bool is_within(const TimeRange& range, Timestamp time) {
  return (!range.from || time >= *range.from) && (!range.to || time < *range.to);
}

bool matches(const OrderFilter& filter, const Order& order) {
  return (!filter.buyer || filter.buyer == order.buyer) &&
         (!filter.seller || filter.seller == order.seller) &&
         (!filter.party || filter.party == order.buyer || filter.party == order.seller) &&
         (!filter.ref || filter.ref == order.ref) && is_wanted(filter.types, order.type) &&
         is_wanted(filter.symbols, order.symbol) && is_wanted(filter.statuses, order.status()) &&
         is_within(filter.created, order.created_at) &&
         (!filter.tag || std::ranges::count(order.tags, *filter.tag) > 0);
}

// The values that follow `after` in a direction.
template <typename Key, typename Value>
std::vector<Value> following(const std::map<Key, Value>& sorted, const std::optional<Key>& after,
                             Direction direction) {
  const bool rising = direction == Direction::kOldestFirst;
  std::vector<Value> values;
  for (const auto& [key, value] : sorted) {
    if (!after || (rising ? key > *after : key < *after)) values.push_back(value);
  }
  if (!rising) std::reverse(values.begin(), values.end());
  return values;
}

// Calls `visit` with the party and the entry, for the entries of each party that `wants` accepts.
void visit_entries(const Order& order, const auto& wants, const auto& visit) {
  Decimal before;
  for (std::uint32_t version = 1; version <= order.version(); ++version) {
    const Version& step = order.history[version - 1];
    std::uint32_t line = 0;
    const auto post = [&](const std::string& party, const std::string& counterparty,
                          const std::string& symbol, const Decimal& amount) {
      if (amount.is_zero() || !wants(party)) return;
      const Side side = amount.sign() < 0 ? Side::kDebit : Side::kCredit;
      LedgerEntry entry{{step.at, order.id, version, side, line}, counterparty, symbol, amount};
      entry.ref = order.ref;
      entry.type = order.type;
      if (line > 0) entry.leg = step.legs[line - 1].name;
      visit(party, entry);
    };
    post(order.buyer, order.seller, order.symbol, before - step.settled);
    post(order.seller, order.buyer, order.symbol, step.settled - before);
    for (const LegPosting& leg : step.legs) {
      ++line;
      post(leg.from, leg.to, leg.symbol, -leg.amount);
      post(leg.to, leg.from, leg.symbol, leg.amount);
    }
    before = step.settled;
  }
}

std::map<AccountKey, Balance> accounts_of(const Orders& orders, const auto& wants,
                                          std::optional<Timestamp> before) {
  std::map<AccountKey, Balance> sums;
  for (const auto& [id, order] : orders) {
    visit_entries(order, wants, [&](const std::string& party, const LedgerEntry& entry) {
      if (is_within({.to = before}, entry.key.at))
        sums[{party, entry.symbol}].balance += entry.amount;
    });
    if (before) continue;
    for (const Version& version : order.history) {
      // A hold that has ended leaves its account and its decimals.
      const Decimal share(&version == &order.history.back() ? 1 : 0);
      for (const Hold& hold : version.holds) {
        if (wants(hold.party)) sums[{hold.party, hold.symbol}].held += hold.amount * share;
      }
    }
  }
  for (auto& [account, sum] : sums) sum.symbol = account.symbol;
  return sums;
}

std::map<LedgerKey, LedgerEntry> ledger_of(const Orders& orders, const std::string& party) {
  std::map<LedgerKey, LedgerEntry> ledger;
  for (const auto& [id, order] : orders) {
    visit_entries(
        order, [&](const std::string& name) { return name == party; },
        [&](const std::string&, const LedgerEntry& entry) { ledger[entry.key] = entry; });
  }
  std::map<std::string, Decimal> running;
  for (auto& [key, entry] : ledger) entry.balance = running[entry.symbol] += entry.amount;
  return ledger;
}

}  // namespace

OrderPage list(const Orders& orders, const ListQuery& query) {
  std::map<OrderKey, const Order*> sorted;
  for (const auto& [id, order] : orders) {
    if (matches(query.filter, order)) sorted[{order.created_at, id}] = &order;
  }
  const std::vector<const Order*> rest = following(sorted, query.after, query.direction);
  OrderPage page{.has_more = rest.size() > query.skip + query.limit};
  for (std::size_t i = query.skip; i < std::min(rest.size(), query.skip + query.limit); ++i) {
    page.orders.push_back(*rest[i]);
  }
  if (query.with_total) page.total = sorted.size();
  return page;
}

std::vector<Count> counts(const Orders& orders, const OrderFilter& filter, CountBy by) {
  std::map<std::string, std::uint64_t> by_value;
  for (const auto& [id, order] : orders) {
    if (!matches(filter, order)) continue;
    if (by == CountBy::kStatus) ++by_value[order.status()];
    if (by == CountBy::kType) ++by_value[order.type];
    if (by == CountBy::kSymbol) ++by_value[order.symbol];
  }
  std::vector<Count> result;
  for (const auto& [value, count] : by_value) result.push_back({value, count});
  return result;
}

std::vector<Balance> balances(const Orders& orders, const std::string& party,
                              std::optional<Timestamp> before) {
  const auto wants = [&](const std::string& name) { return name == party; };
  std::vector<Balance> result;
  for (const auto& [account, sum] : accounts_of(orders, wants, before)) result.push_back(sum);
  return result;
}

AccountPage accounts(const Orders& orders, const AccountQuery& query) {
  const auto wants = [&](const std::string& name) { return name.starts_with(query.prefix); };
  AccountPage page;
  for (const auto& [account, sum] : accounts_of(orders, wants, query.before)) {
    if (!is_wanted(query.symbols, account.symbol) || account <= query.after) continue;
    page.has_more = page.accounts.size() == query.limit;
    if (page.has_more) break;
    page.accounts.push_back({account.party, sum});
  }
  return page;
}

LedgerPage entries(const Orders& orders, const LedgerQuery& query) {
  LedgerPage page;
  for (const LedgerEntry& entry :
       following(ledger_of(orders, query.party), query.after, query.direction)) {
    if (!is_wanted(query.symbols, entry.symbol) || !is_within(query.at, entry.key.at)) continue;
    page.has_more = page.entries.size() == query.limit;
    if (page.has_more) break;
    page.entries.push_back(entry);
  }
  return page;
}

}  // namespace orderbase::answers
