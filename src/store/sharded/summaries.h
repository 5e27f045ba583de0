#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "store/sharded/rows.h"
#include "store/sharded/shape.h"

// A party's list and its ledger are each a skip list. A hash of an entry's key gives it a rank,
// which for most is 0. An entry of rank N ends a summary at each level up to N, of all since the
// one before at that level. So summaries depend only on the entries, most parties have none, and
// an entry later than all others changes none.
namespace orderbase::sharded {

inline constexpr std::size_t kLevels = 4;

// An entry's key without its party: a time, an order's id and, in a ledger, a version and a side.
using Place = Key;

// A count or a sum for each kind of entry.
using Tally = std::map<std::string, Decimal, std::less<>>;

// Lists or ledgers.
struct Section {
  std::size_t number;
  const Table* entries;
  const Table* summaries;
  bool keeps_zeros;
  std::string (*kind_of)(const Row& entry);
  Decimal (*value_of)(const Row& entry);
};

extern const Section kListSection;    // a kind is a role, a type, a symbol and a status
extern const Section kLedgerSection;  // a kind is a symbol

// Null unless the table holds entries.
const Section* section_of(const Table& table);

std::size_t rank_of(const Place& place, const Shape& shape);

// Nothing for a summary that is empty, because it would have been too large, or is damaged.
std::optional<Tally> parse_tally(std::string_view text);

// The entries of a section, at level 0, or its summaries of one level.
struct Tier {
  const Section* section;
  std::size_t level;

  const Table& table() const { return level == 0 ? *section->entries : *section->summaries; }
  Tier below() const { return {section, level - 1}; }

  Key prefix() const { return level == 0 ? Key{} : Key{level}; }
  Key prefix(const std::string& party) const { return joined(prefix(), {party}); }
  const std::string& party_of(const Row& row) const { return text_in(row[level == 0 ? 0 : 1]); }
  Place place_of(const Row& row) const;

  // The party's first row within the bounds, or its last.
  Scan first(const std::string& party, Bound from) const;
  Scan last(const std::string& party, Bound to) const;
  // With pages of a few MiB at most.
  Scan all(Range range) const;

  Row summary(const std::string& party, const Place& end, const std::optional<Tally>& tally,
              const Shape& shape) const;
};

// Makes a tier's summaries from one party's rows of the tier below.
class Summarizer {
 public:
  Summarizer(Tier tier, const Shape& shape) : tier_(tier), shape_(shape) {}

  // Takes them in order, from the start of a summary. Returns the one that the row ends.
  std::optional<Row> take(const Row& row);

 private:
  Tier tier_;
  Shape shape_;
  std::optional<Tally> tally_ = Tally();
};

// How far a party's summaries reach. It saves looking for those that do not exist.
struct Reach {
  std::uint64_t levels = 0;
  std::uint64_t until = 0;  // the time at which the last one ends

  bool operator==(const Reach&) const = default;
};

// A row of kSummarized.
struct Reaches {
  static Reaches of(const Row& row);
  Row row(const std::string& party) const;

  bool operator==(const Reaches&) const = default;

  std::array<Reach, 2> by_section;
};

}  // namespace orderbase::sharded
