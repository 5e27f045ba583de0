#include <algorithm>
#include <map>

#include "store/embedded/index/entries.h"
#include "store/embedded/read/queries.h"
#include "store/embedded/tree/category_map.h"
#include "store/embedded/tree/reader.h"

namespace orderbase::embedded {
namespace {

using Sums = std::map<std::string, Decimal, std::less<>>;

EntryQuery ledger_of(const std::vector<std::string>& symbols, const Dictionary& labels) {
  return {.section = Section::kLedger, .categories = {.symbols = TokenSet(symbols, labels)}};
}

Sums sum_by_symbol(const TreeReader& tree, const EntryQuery& entry_query,
                   const Dictionary& labels) {
  CategoryMap<Decimal> by_category;
  tree.aggregate(entry_query, SymbolDetail::kEachSymbol, [&](const Aggregate& aggregate) {
    by_category[aggregate.category] += aggregate.sum;
  });
  Sums sums;
  for (auto& [category, sum] : by_category)
    sums[text_of(Category::decode(category).symbol, labels)] = std::move(sum);
  return sums;
}

LedgerEntry describe(const StoreView& view, std::string_view party, const Entry& entry) {
  Order order = view.at(entry.key.order_id).order;
  return {.key = ledger_key(entry.key),
          .counterparty = std::move(order.buyer == party ? order.seller : order.buyer),
          .symbol = std::move(order.symbol),
          .amount = aggregate_of(entry).sum};
}

// Balances are summed forwards, not subtracted from the current one, because a balance has only as
// many decimals as the entries up to it.
void add_running_balances(std::vector<LedgerEntry>& oldest_first, const TreeReader& tree,
                          const Dictionary& labels) {
  std::vector<std::string> symbols;
  symbols.reserve(oldest_first.size());
  for (const LedgerEntry& entry : oldest_first) symbols.push_back(entry.symbol);
  EntryQuery earlier = ledger_of(symbols, labels);
  earlier.to = entry_key(oldest_first.front().key);
  Sums balances = sum_by_symbol(tree, earlier, labels);
  for (LedgerEntry& entry : oldest_first) entry.balance = balances[entry.symbol] += entry.amount;
}

}  // namespace

std::vector<Balance> read_balances(const StoreView& view, std::string_view party,
                                   std::optional<Timestamp> before) {
  const Dictionary& labels = view.log.dictionaries().labels;
  EntryQuery entry_query = ledger_of({}, labels);
  entry_query.restrict_to({.to = before});
  std::vector<Balance> balances;
  for (auto& [symbol, sum] : sum_by_symbol(TreeReader(view.tables, party), entry_query, labels)) {
    balances.push_back({symbol, std::move(sum)});
  }
  return balances;
}

Decimal read_balance(const StoreView& view, std::string_view party, const std::string& symbol) {
  const Dictionary& labels = view.log.dictionaries().labels;
  return sum_by_symbol(TreeReader(view.tables, party), ledger_of({symbol}, labels), labels)[symbol];
}

LedgerPage read_entries(const StoreView& view, const LedgerQuery& query) {
  const Dictionary& labels = view.log.dictionaries().labels;
  const TreeReader tree(view.tables, query.party);
  EntryQuery entry_query = ledger_of(query.symbols, labels);
  entry_query.restrict_to(query.at);
  if (query.after) entry_query.start_after(entry_key(*query.after), query.direction);

  LedgerPage page;
  tree.scan(entry_query, query.direction, 0, [&](const Entry& entry) {
    page.has_more = page.entries.size() == query.limit;
    if (!page.has_more) page.entries.push_back(describe(view, query.party, entry));
    return !page.has_more;
  });
  if (page.entries.empty()) return page;

  const bool newest_first = query.direction == Direction::kNewestFirst;
  if (newest_first) std::ranges::reverse(page.entries);
  add_running_balances(page.entries, tree, labels);
  if (newest_first) std::ranges::reverse(page.entries);
  return page;
}

}  // namespace orderbase::embedded
