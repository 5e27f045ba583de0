#pragma once

#include <cstddef>
#include <vector>

#include "store/sharded/engine/rows.h"

// The tables of a shard, and the positions of their cells. They are the stored format.
// docs/mysql.md describes those that users may query.
namespace orderbase::sharded {

// These are in the buyer's shard. All other rows about an order are derived from its row here.
extern const Table kOrders;
extern const Table kRefs;
// The journal. A row has up to 256 lines, each with an order's id (0 for no order) and the slots of
// its seller and its ref, or "-". Its key is the position of its last line.
extern const Table kChanges;

// This is in the seller's shard.
extern const Table kCopies;

// These are in the shard of the party that the row belongs to.
extern const Table kLists;
extern const Table kLedger;
// A summary's key is its level and the key of the last entry that it covers. Its `tally` has a line
// for each group, with the count or the sum. See summary/README.md.
extern const Table kListSummaries;
extern const Table kLedgerSummaries;
// How many levels a party's summaries have, and when the last one ends.
extern const Table kSummarized;

// This is in the ref's shard.
extern const Table kRefLookup;

// The relay's state, by name:
//   delivered     for each source, a line with the time and position of the last change relayed
//   lease         in a database's first shard: who relays to it, until when, and the lag
//   cached        in shard 0: present if the last server to start had --redis
//   needs_repair  in shard 0: the RepairNotice
extern const Table kRelay;
// The records of Meta. Only shard 0 uses it.
extern const Table kMeta;

const std::vector<const Table*>& tables();

// The cells of kOrders and kCopies.
struct OrderCell {
  enum : std::size_t { kId, kVersion, kBuyer, kSeller, kDocument };
};

// The cells of kRefs and kRefLookup.
struct RefCell {
  enum : std::size_t { kRef, kBuyer, kSeller, kId, kCreatedAt };
};

struct ListCell {
  enum : std::size_t { kParty, kCreatedAt, kId, kRole, kType, kSymbol, kStatus, kCounterparty };
};

struct LedgerCell {
  enum : std::size_t { kParty, kAt, kId, kVersion, kIsCredit, kCounterparty, kSymbol, kAmount };
};

// The parameters of the summaries' skip list. They are part of the stored format, so only tests
// change them.
struct SummaryShape {
  int first_level_bits = 8;  // one entry in 2^8 ends a summary of the first level
  int next_level_bits = 5;   // one of those in 2^5 also ends one of the next
  std::size_t max_summary_bytes = std::size_t{256} << 10;
};

}  // namespace orderbase::sharded
