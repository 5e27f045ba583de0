#include <algorithm>
#include <set>

#include "store/sharded/read/reads.h"
#include "store/sharded/summary/summary_reader.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

EntrySelection entries_of(const std::vector<std::string>& symbols) {
  return {.wants_group = [wanted = std::set<std::string, std::less<>>(
                              symbols.begin(), symbols.end())](std::string_view symbol) {
    return wanted.empty() || wanted.contains(symbol);
  }};
}

LedgerEntry entry_in(const Row& row) {
  return {.key = {static_cast<Timestamp>(number_in(row[LedgerCell::kAt])),
                  number_in(row[LedgerCell::kId]),
                  static_cast<std::uint32_t>(number_in(row[LedgerCell::kVersion])),
                  number_in(row[LedgerCell::kIsCredit]) == 0 ? Side::kDebit : Side::kCredit},
          .counterparty = text_in(row[LedgerCell::kCounterparty]),
          .symbol = text_in(row[LedgerCell::kSymbol]),
          .amount = kLedgerIndex.value_of(row)};
}

}  // namespace

std::vector<Balance> read_balances(Session& session, const std::string& party,
                                   std::optional<Timestamp> before) {
  EntrySelection selection = entries_of({});
  selection.restrict_to({.to = before});
  std::vector<Balance> balances;
  for (auto& [symbol, sum] : SummaryReader(session, kLedgerIndex, party).aggregate(selection))
    balances.push_back({symbol, std::move(sum)});
  return balances;
}

LedgerPage read_entries(Session& session, const LedgerQuery& query) {
  SummaryReader reader(session, kLedgerIndex, query.party);
  EntrySelection selection = entries_of(query.symbols);
  selection.restrict_to(query.at);
  if (const std::optional<LedgerKey>& after = query.after) {
    selection.start_after(after->at,
                          {after->order_id, after->version, after->side == Side::kCredit ? 1U : 0U},
                          query.direction);
  }
  Rows rows = reader.page(selection, query.direction, 0, query.limit + 1);
  LedgerPage page{.has_more = rows.size() > query.limit};
  if (page.has_more) rows.pop_back();
  if (rows.empty()) return page;

  const bool is_newest_first = query.direction == Direction::kNewestFirst;
  if (is_newest_first) std::ranges::reverse(rows);
  EntrySelection earlier = entries_of(query.symbols);
  earlier.to = excluding(SummaryTier{&kLedgerIndex, 0}.entry_key_of(rows.front()));
  GroupTotals balances = reader.aggregate(earlier);
  for (const Row& row : rows) {
    LedgerEntry& entry = page.entries.emplace_back(entry_in(row));
    entry.balance = balances[entry.symbol] += entry.amount;
  }
  if (is_newest_first) std::ranges::reverse(page.entries);
  return page;
}

}  // namespace orderbase::sharded
