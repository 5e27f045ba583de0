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
// The journal. A row has up to 256 lines, each with an order's id (0 for no order), the slots of
// its seller and its ref or "-", and the shards that need a stub. Its key is the position of its
// last line.
extern const Table kChanges;
// The orders that await their expiry, by its time.
extern const Table kDue;

// This is in the seller's shard. If the last version is an expiry, `expired_as` has its status.
extern const Table kCopies;
// This takes the place of a copy in the shards of an order's tags and of its legs' other parties.
// `tags` has a line for each tag that is listed in that shard. A stub stays when its tags are
// removed, so that a late delivery cannot bring them back.
extern const Table kStubs;

// These are in the shard of the party that the row belongs to.
extern const Table kLists;
extern const Table kLedger;
// What each order holds now. A released hold stays as a zero, which keeps its account and decimals.
extern const Table kHolds;
// A summary's key is its level and the key of the last entry that it covers. Its `tally` has a line
// for each group, with the count or the sum. See summary/README.md.
extern const Table kListSummaries;
extern const Table kLedgerSummaries;
extern const Table kHoldSummaries;
// How many levels a party's summaries have, when the last one ends, and whether it has any holds.
extern const Table kSummarized;

// These are in the ref's shard, and in the tag's.
extern const Table kRefLookup;
extern const Table kTags;

// Claims and receipts of atomic batches' refs, and an index by which old ones are erased. See
// write/README.md. A receipt has its time, its fingerprint and its ids, separated by tabs.
extern const Table kBatchRefs;
extern const Table kBatchRefTimes;

// The state that servers share, by name:
//   delivered     for each source, a line with the time and position of the last change relayed
//   policy        a line with the policy's revision, and then its JSON
//   lease         in a database's first shard: who relays to it, until when, and the lag
//   cached        in shard 0: present if the last server to start had --redis
//   needs_repair  in shard 0: the RepairNotice
extern const Table kRelay;
// The records of Meta. Only shard 0 uses it.
extern const Table kMeta;

const std::vector<const Table*>& tables();

// The cells of kOrders and kCopies. Only a copy has the last.
struct OrderCell {
  enum : std::size_t { kId, kVersion, kBuyer, kSeller, kDocument, kExpiredAs };
};

struct StubCell {
  enum : std::size_t { kId, kVersion, kExpiredAs, kRef, kType, kTags };
};

struct DueCell {
  enum : std::size_t { kAt, kId };
};

struct TagCell {
  enum : std::size_t { kTag, kCreatedAt, kId, kBuyer, kSeller, kType, kSymbol, kStatus };
};

// The cells of kRefs and kRefLookup.
struct RefCell {
  enum : std::size_t { kRef, kBuyer, kSeller, kId, kCreatedAt };
};

struct ListCell {
  enum : std::size_t { kParty, kCreatedAt, kId, kRole, kType, kSymbol, kStatus, kCounterparty };
};

struct LedgerCell {
  enum : std::size_t {
    kParty,
    kAt,
    kId,
    kVersion,
    kIsCredit,
    kLine,
    kLeg,
    kCounterparty,
    kSymbol,
    kAmount
  };
};

struct HoldCell {
  enum : std::size_t { kParty, kCreatedAt, kId, kSymbol, kAmount };
};

// The parameters of the summaries' skip list. They are part of the stored format, so only tests
// change them.
struct SummaryShape {
  int first_level_bits = 8;  // one entry in 2^8 ends a summary of the first level
  int next_level_bits = 5;   // one of those in 2^5 also ends one of the next
  std::size_t max_summary_bytes = std::size_t{256} << 10;
};

}  // namespace orderbase::sharded
