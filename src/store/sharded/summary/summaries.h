#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/engine/rows.h"
#include "store/sharded/tables/tables.h"

// This folder keeps summaries over each party's list, ledger and holds, so that a total, a balance
// or a jump to a far page reads few rows. The summaries form a skip list, which README.md explains.
//
// The code runs on its caller's thread, inside the caller's session. Summaries are committed
// together with their entries, so a crash never leaves the two out of step.
namespace orderbase::sharded {

inline constexpr std::size_t kLevels = 4;

// An entry's key without its party: a time and an order id. In a ledger a version, a side and a
// line follow, and in the holds a symbol.
using EntryKey = Key;

// For each group of entries, their count in a list, and otherwise their sum.
using GroupTotals = std::map<std::string, Decimal, std::less<>>;

// Describes one of the indexes by party: the lists, the ledgers or the holds.
struct PartyIndex {
  std::size_t number;
  const Table* entries;
  const Table* summaries;
  bool keeps_zeros;
  std::string (*group_of)(const Row& entry);
  Decimal (*value_of)(const Row& entry);
};

extern const PartyIndex kListIndex;    // grouped by role, type, symbol and status
extern const PartyIndex kLedgerIndex;  // grouped by symbol
extern const PartyIndex kHoldIndex;    // grouped by symbol

// In the order of their numbers.
inline constexpr std::array kPartyIndexes{&kListIndex, &kLedgerIndex, &kHoldIndex};

// Returns null unless the table has the entries of one of those.
const PartyIndex* party_index_of(const Table& table);

// Returns the number of levels at which the entry ends a summary. For most entries it is 0.
std::size_t height_of(const EntryKey& entry_key, const SummaryShape& shape);

// Returns nothing if the summary is damaged, or was left empty because it was too large.
std::optional<GroupTotals> parse_totals(std::string_view text);

// One level of an index: its entries at level 0, or its summaries at a higher level.
struct SummaryTier {
  const PartyIndex* index;
  std::size_t level;

  const Table& table() const { return level == 0 ? *index->entries : *index->summaries; }
  SummaryTier below() const { return {index, level - 1}; }

  Key prefix() const { return level == 0 ? Key{} : Key{level}; }
  Key prefix(const std::string& party) const { return joined(prefix(), {party}); }
  const std::string& party_of(const Row& row) const { return text_in(row[level == 0 ? 0 : 1]); }
  EntryKey entry_key_of(const Row& row) const;

  // These two scan for the party's first or last row within the bound.
  Scan first(const std::string& party, Bound from) const;
  Scan last(const std::string& party, Bound to) const;
  // Scans the range in pages of a few MiB at most.
  Scan all(Range range) const;

  Row summary(const std::string& party, const EntryKey& end,
              const std::optional<GroupTotals>& totals, const SummaryShape& shape) const;
};

// Builds a tier's summaries from one party's rows of the tier below.
class SummaryBuilder {
 public:
  SummaryBuilder(SummaryTier tier, const SummaryShape& shape) : tier_(tier), shape_(shape) {}

  // Takes rows in key order, beginning with the first row under a summary. Returns a summary when
  // the row ends one.
  std::optional<Row> take(const Row& row);

 private:
  SummaryTier tier_;
  SummaryShape shape_;
  std::optional<GroupTotals> totals_ = GroupTotals();
};

// How far a party's summaries go, in levels and in time. It saves queries for summaries that do not
// exist.
struct SummaryExtent {
  std::uint64_t levels = 0;
  std::uint64_t until = 0;  // the time of the entry that ends the last summary

  bool operator==(const SummaryExtent&) const = default;
};

// A row of kSummarized.
struct PartyExtents {
  static PartyExtents of(const Row& row);
  static PartyExtents read(Session& session, const std::string& party);
  Row row(const std::string& party) const;

  bool operator==(const PartyExtents&) const = default;

  std::array<SummaryExtent, kPartyIndexes.size()> by_index;
  bool has_holds = false;  // this saves most balances a query
};

}  // namespace orderbase::sharded
