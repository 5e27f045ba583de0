#include "store/sharded/summary/summaries.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "store/sharded/engine/rows.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

std::string list_group(const Row& entry) {
  std::string group = text_in(entry[ListCell::kRole]);
  for (const std::size_t cell : {ListCell::kType, ListCell::kSymbol, ListCell::kStatus})
    group.append(1, '\t').append(text_in(entry[cell]));
  return group;
}

// The amount is the last cell of a ledger entry and of a hold.
Decimal entry_amount(const Row& entry) {
  const std::string& text = text_in(entry.back());
  if (std::optional<Decimal> amount = Decimal::parse_sum(text)) return *std::move(amount);
  throw MalformedBytes("a ledger entry or a hold has " + excerpt(text) + " for its amount");
}

std::optional<GroupTotals> totals_in(const SummaryTier& tier, const Row& row) try {
  if (tier.level > 0) return parse_totals(text_in(row.back()));
  return GroupTotals{{tier.index->group_of(row), tier.index->value_of(row)}};
} catch (const MalformedBytes&) {
  return std::nullopt;  // writes go on, and a reader reports the damaged entry
}

// Tells the entries of one order apart.
std::uint64_t height_seed(const EntryKey& entry_key) {
  if (entry_key.size() == 2) return 0;
  if (const auto* symbol = std::get_if<std::string>(&entry_key[2])) return hash_of(*symbol);
  return 2 * number_in(entry_key[2]) + number_in(entry_key[3]) + (number_in(entry_key[4]) << 32);
}

}  // namespace

const PartyIndex kListIndex{.number = 0,
                            .entries = &kLists,
                            .summaries = &kListSummaries,
                            .keeps_zeros = false,
                            .group_of = list_group,
                            .value_of = [](const Row& /*entry*/) { return Decimal(1); }};

const PartyIndex kLedgerIndex{
    .number = 1,
    .entries = &kLedger,
    .summaries = &kLedgerSummaries,
    .keeps_zeros = true,
    .group_of = [](const Row& entry) { return text_in(entry[LedgerCell::kSymbol]); },
    .value_of = entry_amount};

const PartyIndex kHoldIndex{
    .number = 2,
    .entries = &kHolds,
    .summaries = &kHoldSummaries,
    .keeps_zeros = true,
    .group_of = [](const Row& entry) { return text_in(entry[HoldCell::kSymbol]); },
    .value_of = entry_amount};

const PartyIndex* party_index_of(const Table& table) {
  const auto* found = std::ranges::find(kPartyIndexes, &table, &PartyIndex::entries);
  return found == kPartyIndexes.end() ? nullptr : *found;
}

std::size_t height_of(const EntryKey& entry_key, const SummaryShape& shape) {
  std::string id;
  ByteWriter(id).fixed(number_in(entry_key[1]));
  const int spare_bits =
      std::countr_zero(hash_of(id, height_seed(entry_key))) - shape.first_level_bits;
  if (spare_bits < 0) return 0;
  return std::min<std::size_t>(1 + spare_bits / shape.next_level_bits, kLevels);
}

std::optional<GroupTotals> parse_totals(std::string_view text) {
  if (text.empty()) return std::nullopt;
  GroupTotals totals;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const std::size_t tab = line.rfind('\t');
    std::optional<Decimal> value = Decimal::parse_sum(line.substr(tab + 1));
    if (tab == std::string_view::npos || !value) return std::nullopt;
    totals.emplace_hint(totals.end(), line.substr(0, tab), *std::move(value));
  }
  return totals;
}

EntryKey SummaryTier::entry_key_of(const Row& row) const {
  return {row.begin() + (level == 0 ? 1 : 2), row.begin() + table().key_size};
}

Scan SummaryTier::first(const std::string& party, Bound from) const {
  return {&table(), {.prefix = prefix(party), .from = std::move(from)}};
}

Scan SummaryTier::last(const std::string& party, Bound to) const {
  return {.table = &table(),
          .range = {.prefix = prefix(party), .to = std::move(to)},
          .is_descending = true,
          .max_text_bytes = 0};
}

Scan SummaryTier::all(Range range) const {
  return {&table(), std::move(range), level == 0 ? std::size_t{2048} : std::size_t{64}};
}

Row SummaryTier::summary(const std::string& party, const EntryKey& end,
                         const std::optional<GroupTotals>& totals,
                         const SummaryShape& shape) const {
  std::string text;
  if (totals) {
    for (const auto& [group, value] : *totals) {
      if (value.is_zero() && !index->keeps_zeros) continue;
      text.append(group).append(1, '\t').append(value.to_string()).append(1, '\n');
    }
  }
  if (text.size() > shape.max_summary_bytes) text.clear();
  Row row = joined(prefix(party), end);
  row.emplace_back(std::move(text));
  return row;
}

std::optional<Row> SummaryBuilder::take(const Row& row) {
  const SummaryTier below = tier_.below();
  const std::optional<GroupTotals> part = totals_ ? totals_in(below, row) : std::nullopt;
  if (part) {
    for (const auto& [group, value] : *part) (*totals_)[group] += value;
  }
  // A group takes at least four bytes, so with more groups the summary would be too large.
  if (!part || totals_->size() > shape_.max_summary_bytes / 4) totals_.reset();
  const EntryKey entry_key = below.entry_key_of(row);
  if (height_of(entry_key, shape_) < tier_.level) return std::nullopt;
  return tier_.summary(below.party_of(row), entry_key, std::exchange(totals_, GroupTotals()),
                       shape_);
}

PartyExtents PartyExtents::of(const Row& row) {
  const auto extent_at = [&row](std::size_t cell) {
    return SummaryExtent{std::min<std::uint64_t>(number_in(row[cell]), kLevels),
                         number_in(row[cell + 1])};
  };
  return {{extent_at(1), extent_at(3), extent_at(5)}, number_in(row.back()) != 0};
}

PartyExtents PartyExtents::read(Session& session, const std::string& party) {
  const Rows rows = session.read(Lookup{&kSummarized, {{party}}});
  return rows.empty() ? PartyExtents() : of(rows.front());
}

Row PartyExtents::row(const std::string& party) const {
  const auto& [list, ledger, holds] = by_index;
  return {party,        list.levels,  list.until,  ledger.levels,
          ledger.until, holds.levels, holds.until, has_holds ? 1U : 0U};
}

}  // namespace orderbase::sharded
