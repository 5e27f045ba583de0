#include "store/sharded/summary/summary_reader.h"

#include <algorithm>

#include "base/text.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {

struct SummaryReader::Segment {
  Bound from;
  Bound to;
  bool starts_a_summary = from.key.empty();
};

struct SummaryReader::Paging {
  const EntrySelection& selection;
  bool is_descending;
  std::uint64_t skip;
  std::size_t count;
  Rows found;

  bool is_full() const { return found.size() == count; }
};

void EntrySelection::restrict_to(const TimeRange& times) {
  const Timestamp first = std::max<Timestamp>(times.from.value_or(0), 0);
  const Timestamp end = std::min(times.to.value_or(kLatestTime + 1), kLatestTime + 1);
  is_empty = first >= end;
  if (is_empty) return;
  if (first > 0) from = {{static_cast<std::uint64_t>(first)}};
  if (end <= kLatestTime) to = excluding({static_cast<std::uint64_t>(end)});
}

void EntrySelection::start_after(Timestamp time, const Key& rest_of_key, Direction direction) {
  const EntryKey entry_key = joined(
      {static_cast<std::uint64_t>(std::clamp<Timestamp>(time, 0, kLatestTime))}, rest_of_key);
  if (direction == Direction::kOldestFirst) {
    if (entry_key > from.key) from = excluding(entry_key);
  } else if (to.key.empty() || entry_key < to.key) {
    to = excluding(entry_key);
  }
}

std::size_t SummaryReader::levels() {
  if (!levels_) levels_ = PartyExtents::read(*session_, party_).by_index.at(index_->number).levels;
  return *levels_;
}

GroupTotals SummaryReader::aggregate(const EntrySelection& selection) {
  GroupTotals result;
  if (!selection.is_empty) add_up(levels(), {selection.from, selection.to}, selection, result);
  return result;
}

Rows SummaryReader::page(EntrySelection selection, Direction direction, std::uint64_t skip,
                         std::size_t count) {
  if (selection.is_empty) return {};
  Paging paging{selection, direction == Direction::kNewestFirst, skip, count};
  if (skip == 0) {
    // Most pages are just the next `count` entries, so try that before reading any summary.
    Scan scan = entries_in({selection.from, selection.to});
    scan.limit = count;
    scan.is_descending = paging.is_descending;
    const Rows next = session_->read(scan);
    for (const Row& entry : next) offer(entry, paging);
    if (next.size() < count || paging.is_full()) return std::move(paging.found);
    (paging.is_descending ? selection.to : selection.from) =
        excluding(SummaryTier{index_, 0}.entry_key_of(next.back()));
  }
  collect(levels(), {selection.from, selection.to}, paging);
  return std::move(paging.found);
}

// Splits a segment at the ends of this level's summaries, and visits each part. A part that is
// exactly one summary comes with that summary's totals for the wanted groups.
void SummaryReader::split(std::size_t level, const Segment& segment,
                          const EntrySelection& selection,
                          const std::function<void(Segment, std::optional<GroupTotals>)>& visit) {
  const SummaryTier tier{index_, level};
  Segment rest = segment;
  RowCursor summaries(*session_, tier.all({tier.prefix(party_), segment.from, segment.to}));
  while (const Row* summary = summaries.next()) {
    EntryKey end = tier.entry_key_of(*summary);
    std::optional<GroupTotals> totals =
        rest.starts_a_summary ? parse_totals(text_in(summary->back())) : std::nullopt;
    if (totals)
      std::erase_if(*totals, [&](auto& one) { return !selection.wants_group(one.first); });
    if (totals && !totals->empty() && selection.wants_entry) totals.reset();
    visit({std::move(rest.from), {end}, rest.starts_a_summary}, std::move(totals));
    if (end == segment.to.key) return;
    rest = {excluding(std::move(end)), segment.to, true};
  }
  visit(std::move(rest), std::nullopt);
}

void SummaryReader::add_up(std::size_t level, const Segment& segment,
                           const EntrySelection& selection, GroupTotals& result) {
  if (level == 0) {
    RowCursor entries(*session_, entries_in(segment));
    while (const Row* entry = entries.next()) {
      if (wants(selection, *entry)) result[index_->group_of(*entry)] += index_->value_of(*entry);
    }
    return;
  }
  split(level, segment, selection,
        [&](const Segment& part, const std::optional<GroupTotals>& totals) {
          if (!totals) return add_up(level - 1, part, selection, result);
          for (const auto& [group, value] : *totals) result[group] += value;
        });
}

void SummaryReader::collect(std::size_t level, const Segment& segment, Paging& paging) {
  if (level == 0) {
    Scan scan = entries_in(segment);
    scan.is_descending = paging.is_descending;
    RowCursor entries(*session_, scan);
    while (const Row* entry = paging.is_full() ? nullptr : entries.next()) offer(*entry, paging);
    return;
  }
  std::vector<std::pair<Segment, std::optional<std::uint64_t>>> parts;
  split(level, segment, paging.selection,
        [&](Segment part, const std::optional<GroupTotals>& totals) {
          if (totals && totals->empty()) return;
          parts.emplace_back(std::move(part), totals && paging.skip > 0
                                                  ? std::optional(count_in(*totals))
                                                  : std::nullopt);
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

void SummaryReader::offer(const Row& entry, Paging& paging) const {
  if (!wants(paging.selection, entry)) return;
  if (paging.skip > 0) {
    --paging.skip;
  } else {
    paging.found.push_back(entry);
  }
}

bool SummaryReader::wants(const EntrySelection& selection, const Row& entry) const {
  return (!selection.wants_entry || selection.wants_entry(entry)) &&
         selection.wants_group(index_->group_of(entry));
}

Scan SummaryReader::entries_in(const Segment& segment) const {
  return SummaryTier{index_, 0}.all({{party_}, segment.from, segment.to});
}

std::uint64_t count_in(const Decimal& value) {
  return parse_unsigned(value.to_string()).value_or(0);
}

std::uint64_t count_in(const GroupTotals& totals) {
  Decimal sum;
  for (const auto& [group, value] : totals) sum += value;
  return count_in(sum);
}

}  // namespace orderbase::sharded
