#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "store/queries.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/summary/summaries.h"

namespace orderbase::sharded {

// Selects some of a party's entries.
struct EntrySelection {
  Bound from;
  Bound to;
  bool is_empty = false;
  std::function<bool(std::string_view group)> wants_group;
  // An optional test of single entries. With it, a summary can only show that a segment has no
  // match, and all other segments are read.
  std::function<bool(const Row& entry)> wants_entry;

  void restrict_to(const TimeRange& times);
  void start_after(Timestamp time, const Key& rest_of_key, Direction direction);
};

// Reads one party's entries in one index, and uses summaries in place of entries wherever it can.
class SummaryReader {
 public:
  // The session must be a snapshot or a transaction, and must outlive the reader.
  SummaryReader(Session& session, const PartyIndex& index, std::string party)
      : session_(&session), index_(&index), party_(std::move(party)) {}
  // Saves a query for a caller that has read the party's extents.
  SummaryReader(Session& session, const PartyIndex& index, std::string party,
                const PartyExtents& extents)
      : SummaryReader(session, index, std::move(party)) {
    levels_ = extents.by_index.at(index.number).levels;
  }

  std::size_t levels();
  GroupTotals aggregate(const EntrySelection& selection);
  // `skip` must be 0 for a ledger, whose summaries hold no counts.
  Rows page(EntrySelection selection, Direction direction, std::uint64_t skip, std::size_t count);

 private:
  struct Segment;
  struct Paging;

  void split(std::size_t level, const Segment& segment, const EntrySelection& selection,
             const std::function<void(Segment, std::optional<GroupTotals>)>& visit);
  void add_up(std::size_t level, const Segment& segment, const EntrySelection& selection,
              GroupTotals& result);
  void collect(std::size_t level, const Segment& segment, Paging& paging);
  void offer(const Row& entry, Paging& paging) const;
  bool wants(const EntrySelection& selection, const Row& entry) const;
  Scan entries_in(const Segment& segment) const;

  Session* session_;
  const PartyIndex* index_;
  std::string party_;
  std::optional<std::size_t> levels_;
};

// These two convert a list's totals to a number of entries.
std::uint64_t count_in(const Decimal& value);
std::uint64_t count_in(const GroupTotals& totals);

}  // namespace orderbase::sharded
