#pragma once

#include <cstddef>
#include <vector>

#include "store/sharded/rows.h"

// The tables of a shard, and where their cells are. docs/mysql.md describes them.
namespace orderbase::sharded {

// At the buyer's shard.
extern const Table kOrders;
extern const Table kRefs;
extern const Table kChanges;
// At the seller's.
extern const Table kCopies;
// At the shard of the party that the row is about.
extern const Table kLists;
extern const Table kLedger;
extern const Table kListSummaries;
extern const Table kLedgerSummaries;
extern const Table kSummarized;
// At the ref's.
extern const Table kRefLookup;
// What the relay has delivered to this shard.
extern const Table kRelay;
// Only that of the first shard is used.
extern const Table kMeta;

const std::vector<const Table*>& tables();

// Of kOrders and kCopies.
struct OrderCell {
  enum : std::size_t { kId, kVersion, kBuyer, kSeller, kDocument };
};

// Of kRefs and kRefLookup.
struct RefCell {
  enum : std::size_t { kRef, kBuyer, kSeller, kId, kCreatedAt };
};

struct ListCell {
  enum : std::size_t { kParty, kCreatedAt, kId, kRole, kType, kSymbol, kStatus, kCounterparty };
};

struct LedgerCell {
  enum : std::size_t { kParty, kAt, kId, kVersion, kIsCredit, kCounterparty, kSymbol, kAmount };
};

}  // namespace orderbase::sharded
