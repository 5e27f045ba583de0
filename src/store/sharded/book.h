#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "store/queries.h"
#include "store/sharded/engine.h"
#include "store/sharded/summaries.h"

namespace orderbase::sharded {

// Some of a party's entries.
struct Selection {
  Bound from;
  Bound to;
  bool is_empty = false;
  std::function<bool(std::string_view kind)> wants_kind;
  // If given, summaries can only rule entries out, and the others are read.
  std::function<bool(const Row& entry)> wants_entry;

  void restrict_to(const TimeRange& times);
  void start_after(Timestamp time, const Key& rest_of_place, Direction direction);
};

// Reads one party's list or ledger. Whatever a summary can answer, it takes from there.
class Book {
 public:
  // The session must outlive it, and be a snapshot or a transaction.
  Book(Session& session, const Section& section, std::string party)
      : session_(&session), section_(&section), party_(std::move(party)) {}

  std::size_t levels();
  Tally tally(const Selection& selection);
  // Only a list can skip.
  Rows page(Selection selection, Direction direction, std::uint64_t skip, std::size_t count);

 private:
  struct Piece;
  struct Paging;

  void divide(std::size_t level, const Piece& piece, const Selection& selection,
              const std::function<void(Piece, std::optional<Tally>)>& visit);
  void add_up(std::size_t level, const Piece& piece, const Selection& selection, Tally& total);
  void collect(std::size_t level, const Piece& piece, Paging& paging);
  void offer(const Row& entry, Paging& paging) const;
  bool wants(const Selection& selection, const Row& entry) const;
  Scan entries_in(const Piece& piece) const;

  Session* session_;
  const Section* section_;
  std::string party_;
  std::optional<std::size_t> levels_;
};

// Of a list.
std::uint64_t count_in(const Decimal& value);
std::uint64_t count_in(const Tally& tally);

}  // namespace orderbase::sharded
