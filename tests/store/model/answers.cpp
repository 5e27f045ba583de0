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
         is_within(filter.created, order.created_at);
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

std::map<LedgerKey, LedgerEntry> ledger_of(const Orders& orders, const std::string& party) {
  std::map<LedgerKey, LedgerEntry> ledger;
  for (const auto& [id, order] : orders) {
    if (order.buyer != party && order.seller != party) continue;
    Decimal before;
    for (std::uint32_t version = 1; version <= order.version(); ++version) {
      const Version& step = order.history[version - 1];
      const auto post = [&](const std::string& counterparty, const Decimal& amount) {
        if (amount.is_zero()) return;
        const Side side = amount.sign() < 0 ? Side::kDebit : Side::kCredit;
        const LedgerKey key{step.at, id, version, side};
        ledger[key] = {key, counterparty, order.symbol, amount};
      };
      if (order.buyer == party) post(order.seller, before - step.settled);
      if (order.seller == party) post(order.buyer, step.settled - before);
      before = step.settled;
    }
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
  std::map<std::string, Decimal> sums;
  for (const auto& [key, entry] : ledger_of(orders, party)) {
    if (is_within({.to = before}, key.at)) sums[entry.symbol] += entry.amount;
  }
  std::vector<Balance> result;
  for (const auto& [symbol, sum] : sums) result.push_back({symbol, sum});
  return result;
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
