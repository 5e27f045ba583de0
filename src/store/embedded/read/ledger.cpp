#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "orders/postings.h"
#include "store/embedded/index/entries.h"
#include "store/embedded/keys.h"
#include "store/embedded/read/queries.h"
#include "store/embedded/tree/category_map.h"
#include "store/embedded/tree/reader.h"

namespace orderbase::embedded {
namespace {

// Adds up the balances and holds in parties' trees.
class BalanceReader {
 public:
  BalanceReader(const StoreView& view, const std::vector<std::string>& symbols)
      : labels_(view.log.dictionaries().labels),
        ledger_{.section = Section::kLedger, .categories = {.symbols = TokenSet(symbols, labels_)}},
        holds_{.section = Section::kHolds, .categories = ledger_.categories} {}

  // Counts only the entries before a time or a key, and no holds.
  void stop_at(std::optional<Timestamp> time) { ledger_.restrict_to({.to = time}); }
  void stop_at(const LedgerKey& key) { ledger_.to = entry_key(key); }

  // Sorted by symbol.
  std::vector<Balance> read(const TreeReader& tree) const {
    CategoryMap<Balance> by_token;
    const auto add_to = [&](const EntryQuery& entries, Decimal Balance::*sum) {
      tree.aggregate(entries, SymbolDetail::kEachSymbol, [&](const Aggregate& aggregate) {
        // The category is the role, and then the symbol.
        by_token[aggregate.category.substr(1)].*sum += aggregate.sum;
      });
    };
    add_to(ledger_, &Balance::balance);
    if (!ledger_.to) add_to(holds_, &Balance::held);

    std::vector<Balance> balances;
    balances.reserve(by_token.size());
    for (auto& [token, balance] : by_token)
      balances.emplace_back(std::move(balance)).symbol = text_of(token, labels_);
    std::ranges::sort(balances, {}, &Balance::symbol);
    return balances;
  }

 private:
  const Dictionary& labels_;
  EntryQuery ledger_;
  EntryQuery holds_;
};

// The index has the amount, and the order has the rest.
LedgerEntry describe(const Order& order, std::string_view party, const Entry& entry) {
  LedgerEntry described{.key = ledger_key(entry.key),
                        .amount = aggregate_of(entry).sum,
                        .ref = order.ref,
                        .type = order.type};
  const LedgerKey& key = described.key;
  if (key.line == 0) {
    described.counterparty = order.buyer == party ? order.seller : order.buyer;
    described.symbol = order.symbol;
    return described;
  }
  if (key.version == 0 || key.version > order.version() ||
      key.line > order.history[key.version - 1].legs.size()) {
    throw MalformedBytes(fmt::format("the index names a leg that order {} lacks", order.id));
  }
  const LegPosting& leg = order.history[key.version - 1].legs[key.line - 1];
  described.counterparty = leg.from == party ? leg.to : leg.from;
  described.symbol = leg.symbol;
  described.leg = leg.name;
  return described;
}

// Balances are summed forwards, not subtracted from the current one, because a balance has only as
// many decimals as the entries up to it.
void add_running_balances(std::vector<LedgerEntry>& oldest_first, const TreeReader& tree,
                          const StoreView& view) {
  std::map<std::string, Decimal> balances;
  std::vector<std::string> symbols;
  for (const LedgerEntry& entry : oldest_first) {
    if (balances.try_emplace(entry.symbol).second) symbols.push_back(entry.symbol);
  }
  BalanceReader earlier(view, symbols);
  earlier.stop_at(oldest_first.front().key);
  for (Balance& each : earlier.read(tree)) balances[each.symbol] = std::move(each.balance);
  for (LedgerEntry& entry : oldest_first) entry.balance = balances[entry.symbol] += entry.amount;
}

}  // namespace

std::vector<Balance> read_balances(const StoreView& view, std::string_view party,
                                   std::optional<Timestamp> before) {
  BalanceReader balances(view, {});
  balances.stop_at(before);
  return balances.read(TreeReader(view.tables, root_key(party)));
}

Decimal read_available(const StoreView& view, std::string_view party, const std::string& symbol) {
  const std::vector<Balance> balances =
      BalanceReader(view, {symbol}).read(TreeReader(view.tables, root_key(party)));
  return balances.empty() ? Decimal() : balances.front().available();
}

AccountPage read_accounts(const StoreView& view, const AccountQuery& query) {
  BalanceReader balances(view, query.symbols);
  balances.stop_at(query.before);
  kv::Range roots = kv::Range::with_prefix(root_key(query.prefix));
  if (query.after) roots.from = std::max(roots.from, root_key(query.after->party));

  AccountPage page;
  view.tables.scan_roots(roots, [&](std::string_view key, std::string root) {
    const std::string_view party = tree_name(key);
    const bool is_continued = query.after && query.after->party == party;
    for (Balance& balance : balances.read(TreeReader(view.tables, key, std::move(root)))) {
      if (is_continued && balance.symbol <= query.after->symbol) continue;
      page.has_more = page.accounts.size() == query.limit;
      if (page.has_more) return false;
      page.accounts.push_back({std::string(party), std::move(balance)});
    }
    return true;
  });
  return page;
}

LedgerPage read_entries(const StoreView& view, const LedgerQuery& query) {
  const TreeReader tree(view.tables, root_key(query.party));
  EntryQuery entry_query{
      .section = Section::kLedger,
      .categories = {.symbols = TokenSet(query.symbols, view.log.dictionaries().labels)}};
  entry_query.restrict_to(query.at);
  if (query.after) entry_query.start_after(entry_key(*query.after), query.direction);

  LedgerPage page;
  std::optional<Record> record;  // an order's entries often follow each other
  tree.scan(entry_query, query.direction, 0, [&](const Entry& entry) {
    page.has_more = page.entries.size() == query.limit;
    if (page.has_more) return false;
    if (!record || record->order.id != entry.key.order_id) record = view.at(entry.key.order_id);
    page.entries.push_back(describe(record->order, query.party, entry));
    return true;
  });
  if (page.entries.empty()) return page;

  const bool newest_first = query.direction == Direction::kNewestFirst;
  if (newest_first) std::ranges::reverse(page.entries);
  add_running_balances(page.entries, tree, view);
  if (newest_first) std::ranges::reverse(page.entries);
  return page;
}

}  // namespace orderbase::embedded
