#include "store/sharded/summaries.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "store/sharded/lines.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

std::string list_kind(const Row& entry) {
  std::string kind = text_in(entry[ListCell::kRole]);
  for (const std::size_t cell : {ListCell::kType, ListCell::kSymbol, ListCell::kStatus})
    kind.append(1, '\t').append(text_in(entry[cell]));
  return kind;
}

Decimal ledger_amount(const Row& entry) {
  const std::string& text = text_in(entry[LedgerCell::kAmount]);
  if (std::optional<Decimal> amount = Decimal::parse_sum(text)) return *std::move(amount);
  throw MalformedBytes("a ledger entry has " + excerpt(text) + " for its amount");
}

std::optional<Tally> tally_in(const Tier& tier, const Row& row) try {
  if (tier.level > 0) return parse_tally(text_in(row.back()));
  return Tally{{tier.section->kind_of(row), tier.section->value_of(row)}};
} catch (const MalformedBytes&) {
  return std::nullopt;  // a reader will meet the entry itself, and writers go on
}

}  // namespace

const Section kListSection{.number = 0,
                           .entries = &kLists,
                           .summaries = &kListSummaries,
                           .keeps_zeros = false,
                           .kind_of = list_kind,
                           .value_of = [](const Row& /*entry*/) { return Decimal(1); }};

const Section kLedgerSection{
    .number = 1,
    .entries = &kLedger,
    .summaries = &kLedgerSummaries,
    .keeps_zeros = true,
    .kind_of = [](const Row& entry) { return text_in(entry[LedgerCell::kSymbol]); },
    .value_of = ledger_amount};

const Section* section_of(const Table& table) {
  if (&table == &kLists) return &kListSection;
  return &table == &kLedger ? &kLedgerSection : nullptr;
}

std::size_t rank_of(const Place& place, const Shape& shape) {
  std::string id;
  ByteWriter(id).fixed(number_in(place[1]));
  const std::uint64_t step = place.size() > 2 ? 2 * number_in(place[2]) + number_in(place[3]) : 0;
  const int spare_bits = std::countr_zero(hash_of(id, step)) - shape.first_level_bits;
  if (spare_bits < 0) return 0;
  return std::min<std::size_t>(1 + spare_bits / shape.next_level_bits, kLevels);
}

std::optional<Tally> parse_tally(std::string_view text) {
  if (text.empty()) return std::nullopt;
  Tally tally;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const std::size_t tab = line.rfind('\t');
    std::optional<Decimal> value = Decimal::parse_sum(line.substr(tab + 1));
    if (tab == std::string_view::npos || !value) return std::nullopt;
    tally.emplace_hint(tally.end(), line.substr(0, tab), *std::move(value));
  }
  return tally;
}

Place Tier::place_of(const Row& row) const {
  return {row.begin() + (level == 0 ? 1 : 2), row.begin() + table().key_size};
}

Scan Tier::first(const std::string& party, Bound from) const {
  return {&table(), {.prefix = prefix(party), .from = std::move(from)}};
}

Scan Tier::last(const std::string& party, Bound to) const {
  return {.table = &table(),
          .range = {.prefix = prefix(party), .to = std::move(to)},
          .is_descending = true,
          .max_text_bytes = 0};
}

Scan Tier::all(Range range) const {
  return {&table(), std::move(range), level == 0 ? std::size_t{2048} : std::size_t{64}};
}

Row Tier::summary(const std::string& party, const Place& end, const std::optional<Tally>& tally,
                  const Shape& shape) const {
  std::string text;
  if (tally) {
    for (const auto& [kind, value] : *tally) {
      if (value.is_zero() && !section->keeps_zeros) continue;
      text.append(kind).append(1, '\t').append(value.to_string()).append(1, '\n');
    }
  }
  if (text.size() > shape.max_tally_bytes) text.clear();
  Row row = joined(prefix(party), end);
  row.emplace_back(std::move(text));
  return row;
}

std::optional<Row> Summarizer::take(const Row& row) {
  const Tier below = tier_.below();
  const std::optional<Tally> part = tally_ ? tally_in(below, row) : std::nullopt;
  if (part) {
    for (const auto& [kind, value] : *part) (*tally_)[kind] += value;
  }
  // Each kind takes four bytes or more.
  if (!part || tally_->size() > shape_.max_tally_bytes / 4) tally_.reset();
  const Place place = below.place_of(row);
  if (rank_of(place, shape_) < tier_.level) return std::nullopt;
  return tier_.summary(below.party_of(row), place, std::exchange(tally_, Tally()), shape_);
}

Reaches Reaches::of(const Row& row) {
  const auto reach_at = [&row](std::size_t cell) {
    return Reach{std::min<std::uint64_t>(number_in(row[cell]), kLevels), number_in(row[cell + 1])};
  };
  return {{reach_at(1), reach_at(3)}};
}

Row Reaches::row(const std::string& party) const {
  const auto& [list, ledger] = by_section;
  return {party, list.levels, list.until, ledger.levels, ledger.until};
}

}  // namespace orderbase::sharded
