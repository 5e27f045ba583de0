#include "store/sharded/book.h"

#include <algorithm>

#include "base/text.h"
#include "store/sharded/row_cursor.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {

struct Book::Piece {
  Bound from;
  Bound to;
  bool starts_a_summary = from.key.empty();
};

struct Book::Paging {
  const Selection& selection;
  bool is_descending;
  std::uint64_t skip;
  std::size_t count;
  Rows found;

  bool is_full() const { return found.size() == count; }
};

void Selection::restrict_to(const TimeRange& times) {
  const Timestamp first = std::max<Timestamp>(times.from.value_or(0), 0);
  const Timestamp end = std::min(times.to.value_or(kLatestTime + 1), kLatestTime + 1);
  is_empty = first >= end;
  if (is_empty) return;
  if (first > 0) from = {{static_cast<std::uint64_t>(first)}};
  if (end <= kLatestTime) to = excluding({static_cast<std::uint64_t>(end)});
}

void Selection::start_after(Timestamp time, const Key& rest_of_place, Direction direction) {
  const Place place = joined(
      {static_cast<std::uint64_t>(std::clamp<Timestamp>(time, 0, kLatestTime))}, rest_of_place);
  if (direction == Direction::kOldestFirst) {
    if (place > from.key) from = excluding(place);
  } else if (to.key.empty() || place < to.key) {
    to = excluding(place);
  }
}

std::size_t Book::levels() {
  if (!levels_) {
    const Rows rows = session_->read(Lookup{&kSummarized, {{party_}}});
    levels_ = rows.empty() ? 0 : Reaches::of(rows.front()).by_section.at(section_->number).levels;
  }
  return *levels_;
}

Tally Book::tally(const Selection& selection) {
  Tally total;
  if (!selection.is_empty) add_up(levels(), {selection.from, selection.to}, selection, total);
  return total;
}

Rows Book::page(Selection selection, Direction direction, std::uint64_t skip, std::size_t count) {
  if (selection.is_empty) return {};
  Paging paging{selection, direction == Direction::kNewestFirst, skip, count};
  if (skip == 0) {
    // Most pages are simply the next entries.
    Scan scan = entries_in({selection.from, selection.to});
    scan.limit = count;
    scan.is_descending = paging.is_descending;
    const Rows next = session_->read(scan);
    for (const Row& entry : next) offer(entry, paging);
    if (next.size() < count || paging.is_full()) return std::move(paging.found);
    (paging.is_descending ? selection.to : selection.from) =
        excluding(Tier{section_, 0}.place_of(next.back()));
  }
  collect(levels(), {selection.from, selection.to}, paging);
  return std::move(paging.found);
}

// Cuts a piece where the level's summaries end. A part that is a whole summary comes with what that
// has of the wanted kinds.
void Book::divide(std::size_t level, const Piece& piece, const Selection& selection,
                  const std::function<void(Piece, std::optional<Tally>)>& visit) {
  const Tier tier{section_, level};
  Piece rest = piece;
  RowCursor summaries(*session_, tier.all({tier.prefix(party_), piece.from, piece.to}));
  while (const Row* summary = summaries.next()) {
    Place end = tier.place_of(*summary);
    std::optional<Tally> tally =
        rest.starts_a_summary ? parse_tally(text_in(summary->back())) : std::nullopt;
    if (tally) std::erase_if(*tally, [&](auto& one) { return !selection.wants_kind(one.first); });
    if (tally && !tally->empty() && selection.wants_entry) tally.reset();
    visit({std::move(rest.from), {end}, rest.starts_a_summary}, std::move(tally));
    if (end == piece.to.key) return;
    rest = {excluding(std::move(end)), piece.to, true};
  }
  visit(std::move(rest), std::nullopt);
}

void Book::add_up(std::size_t level, const Piece& piece, const Selection& selection, Tally& total) {
  if (level == 0) {
    RowCursor entries(*session_, entries_in(piece));
    while (const Row* entry = entries.next()) {
      if (wants(selection, *entry)) total[section_->kind_of(*entry)] += section_->value_of(*entry);
    }
    return;
  }
  divide(level, piece, selection, [&](const Piece& part, const std::optional<Tally>& tally) {
    if (!tally) return add_up(level - 1, part, selection, total);
    for (const auto& [kind, value] : *tally) total[kind] += value;
  });
}

void Book::collect(std::size_t level, const Piece& piece, Paging& paging) {
  if (level == 0) {
    Scan scan = entries_in(piece);
    scan.is_descending = paging.is_descending;
    RowCursor entries(*session_, scan);
    while (const Row* entry = paging.is_full() ? nullptr : entries.next()) offer(*entry, paging);
    return;
  }
  std::vector<std::pair<Piece, std::optional<std::uint64_t>>> parts;
  divide(level, piece, paging.selection, [&](Piece part, const std::optional<Tally>& tally) {
    if (tally && tally->empty()) return;
    parts.emplace_back(std::move(part),
                       tally && paging.skip > 0 ? std::optional(count_in(*tally)) : std::nullopt);
  });
  if (paging.is_descending) std::ranges::reverse(parts);
  for (const auto& [part, count] : parts) {
    if (count && *count <= paging.skip) {
      paging.skip -= *count;
    } else if (!paging.is_full()) {
      collect(level - 1, part, paging);
    }
  }
}

void Book::offer(const Row& entry, Paging& paging) const {
  if (!wants(paging.selection, entry)) return;
  if (paging.skip > 0) {
    --paging.skip;
  } else {
    paging.found.push_back(entry);
  }
}

bool Book::wants(const Selection& selection, const Row& entry) const {
  return (!selection.wants_entry || selection.wants_entry(entry)) &&
         selection.wants_kind(section_->kind_of(entry));
}

Scan Book::entries_in(const Piece& piece) const {
  return Tier{section_, 0}.all({{party_}, piece.from, piece.to});
}

std::uint64_t count_in(const Decimal& value) {
  return parse_unsigned(value.to_string()).value_or(0);
}

std::uint64_t count_in(const Tally& tally) {
  Decimal sum;
  for (const auto& [kind, value] : tally) sum += value;
  return count_in(sum);
}

}  // namespace orderbase::sharded
