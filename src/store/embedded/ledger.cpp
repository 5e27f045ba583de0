#include "store/embedded/ledger.h"

#include <algorithm>
#include <map>

#include "store/embedded/by_kind.h"
#include "store/embedded/entries.h"
#include "store/embedded/tree_reader.h"

namespace orderbase::embedded {
namespace {

using Sums = std::map<std::string, Decimal, std::less<>>;

Selection ledger_of(const std::vector<std::string>& symbols, const Phrasebook& labels) {
  return {.section = Section::kLedger, .kinds = {.symbols = TokenSet(symbols, labels)}};
}

Sums sum_by_symbol(const TreeReader& tree, const Selection& selection, const Phrasebook& labels) {
  ByKind<Decimal> by_kind;
  tree.tally(selection, Pools::kBySymbol,
             [&](const Tally& tally) { by_kind[tally.kind] += tally.sum; });
  Sums sums;
  for (auto& [kind, sum] : by_kind)
    sums[text_of(Kind::decode(kind).symbol, labels)] = std::move(sum);
  return sums;
}

LedgerEntry describe(const View& view, std::string_view party, const Entry& entry) {
  Order order = view.at(entry.key.order_id).order;
  return {.key = ledger_key(entry.key),
          .counterparty = std::move(order.buyer == party ? order.seller : order.buyer),
          .symbol = std::move(order.symbol),
          .amount = tally_of(entry).sum};
}

// Balances are added up from the past, never taken back from the present, because a balance has
// only as many decimals as the entries up to it.
void add_running_balances(std::vector<LedgerEntry>& oldest_first, const TreeReader& tree,
                          const Phrasebook& labels) {
  std::vector<std::string> symbols;
  symbols.reserve(oldest_first.size());
  for (const LedgerEntry& entry : oldest_first) symbols.push_back(entry.symbol);
  Selection earlier = ledger_of(symbols, labels);
  earlier.to = entry_key(oldest_first.front().key);
  Sums balances = sum_by_symbol(tree, earlier, labels);
  for (LedgerEntry& entry : oldest_first) entry.balance = balances[entry.symbol] += entry.amount;
}

}  // namespace

std::vector<Balance> read_balances(const View& view, std::string_view party,
                                   std::optional<Timestamp> before) {
  const Phrasebook& labels = view.log.vocabulary().labels;
  Selection selection = ledger_of({}, labels);
  selection.restrict_to({.to = before});
  std::vector<Balance> balances;
  for (auto& [symbol, sum] : sum_by_symbol(TreeReader(view.tables, party), selection, labels)) {
    balances.push_back({symbol, std::move(sum)});
  }
  return balances;
}

Decimal read_balance(const View& view, std::string_view party, const std::string& symbol) {
  const Phrasebook& labels = view.log.vocabulary().labels;
  return sum_by_symbol(TreeReader(view.tables, party), ledger_of({symbol}, labels), labels)[symbol];
}

LedgerPage read_entries(const View& view, const LedgerQuery& query) {
  const Phrasebook& labels = view.log.vocabulary().labels;
  const TreeReader tree(view.tables, query.party);
  Selection selection = ledger_of(query.symbols, labels);
  selection.restrict_to(query.at);
  if (query.after) selection.start_after(entry_key(*query.after), query.direction);

  LedgerPage page;
  tree.scan(selection, query.direction, 0, [&](const Entry& entry) {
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
