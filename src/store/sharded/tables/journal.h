#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "orders/order.h"
#include "store/sharded/engine/engine.h"

// A shard's journal lists its changes in commit order. The feed and the relay read it.
namespace orderbase::sharded {

struct Change {
  OrderId id = 0;  // 0 for a change that only advances the head
  // The slots for which the relay must write rows.
  std::optional<Slot> seller_slot;
  std::optional<Slot> ref_slot;
  std::vector<Shard> stub_shards;  // of the order's other parties, and its old and new tags
  JournalMark mark;                // set by append_changes()
};

// Appends the changes, and advances the transaction's head.
void append_changes(Transaction& transaction, std::span<Change> changes);

struct JournalPage {
  std::optional<Timestamp> started_at;  // the time of the change at `after_position`, if any
  std::vector<Change> changes;
  std::uint64_t missing_until = 0;  // the last position that was missing or damaged, or 0
};

JournalPage read_changes(Session& session, std::uint64_t after_position, std::size_t limit);

bool has_mark(Session& session, const JournalMark& mark);

// Returns the last mark in the journal that comes before a mark that the journal has lost.
JournalMark last_mark_before(Session& session, const JournalMark& lost);

// Erases a batch of the oldest rows, and returns their number. Only rows that end by `until`, in
// both time and position, are erased. The newest of those is kept, so that a reader whose cursor
// points at it can still validate the cursor.
std::size_t erase_changes(Transaction& transaction, const JournalMark& until);

}  // namespace orderbase::sharded
