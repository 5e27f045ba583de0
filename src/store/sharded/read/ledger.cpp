#include <algorithm>
#include <set>

#include "store/sharded/read/entry_labels.h"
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
  const std::string& leg = text_in(row[LedgerCell::kLeg]);
  return {.key = {static_cast<Timestamp>(number_in(row[LedgerCell::kAt])),
                  number_in(row[LedgerCell::kId]),
                  static_cast<std::uint32_t>(number_in(row[LedgerCell::kVersion])),
                  number_in(row[LedgerCell::kIsCredit]) == 0 ? Side::kDebit : Side::kCredit,
                  static_cast<std::uint32_t>(number_in(row[LedgerCell::kLine]))},
          .counterparty = text_in(row[LedgerCell::kCounterparty]),
          .symbol = text_in(row[LedgerCell::kSymbol]),
          .amount = kLedgerIndex.value_of(row),
          .leg = leg.empty() ? std::nullopt : std::optional(leg)};
}

}  // namespace

std::vector<Balance> read_balances(Session& session, const std::string& party,
                                   std::optional<Timestamp> before) {
  EntrySelection selection = entries_of({});
  selection.restrict_to({.to = before});
  const PartyExtents extents = PartyExtents::read(session, party);
  GroupTotals sums = SummaryReader(session, kLedgerIndex, party, extents).aggregate(selection);
  GroupTotals held;
  if (!before && extents.has_holds)
    held = SummaryReader(session, kHoldIndex, party, extents).aggregate(selection);
  return balances_from(std::move(sums), std::move(held));
}

std::vector<Balance> balances_from(GroupTotals sums, GroupTotals held) {
  for (const auto& [symbol, amount] : held) sums.try_emplace(symbol);
  std::vector<Balance> balances;
  balances.reserve(sums.size());
  for (auto& [symbol, sum] : sums) {
    const auto found = held.find(symbol);
    balances.push_back(
        {symbol, std::move(sum), found == held.end() ? Decimal() : std::move(found->second)});
  }
  return balances;
}

LedgerPage read_entries(Session& session, const LedgerQuery& query) {
  SummaryReader reader(session, kLedgerIndex, query.party);
  EntrySelection selection = entries_of(query.symbols);
  selection.restrict_to(query.at);
  if (const std::optional<LedgerKey>& after = query.after) {
    selection.start_after(
        after->at,
        {after->order_id, after->version, after->side == Side::kCredit ? 1U : 0U, after->line},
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
  add_refs_and_types(session, query.party, page.entries);
  return page;
}

}  // namespace orderbase::sharded
