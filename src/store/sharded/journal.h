#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "orders/order.h"
#include "store/sharded/engine.h"

// A shard's changes, in the order of their commits. The feed and the relay follow them.
namespace orderbase::sharded {

struct Change {
  OrderId id = 0;  // 0 for a change that only moves the head
  // Where the relay has something to write.
  std::optional<Slot> seller_slot;
  std::optional<Slot> ref_slot;
  Mark mark;  // given when it is appended
};

// Advances the transaction's head.
void append_changes(Transaction& transaction, std::span<Change> changes);

struct JournalPage {
  std::optional<Timestamp> started_at;  // the time of the change that it follows, if there is one
  std::vector<Change> changes;
  std::uint64_t missing_until = 0;  // the last position that it had to skip, or 0
};

JournalPage read_changes(Session& session, std::uint64_t after_position, std::size_t limit);

bool has_mark(Session& session, const Mark& mark);

// For a mark that the journal does not have: the last one that comes before it.
Mark last_mark_before(Session& session, const Mark& lost);

// Erases some of the oldest rows, and returns how many. Of the rows that end by `until` in both
// time and position, the last stays, so that a reader who has come that far finds its place.
std::size_t erase_changes(Transaction& transaction, const Mark& until);

}  // namespace orderbase::sharded
