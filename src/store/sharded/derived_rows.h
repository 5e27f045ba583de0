#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orders/order.h"
#include "store/sharded/summary/summary_writer.h"
#include "store/sharded/tables/shards.h"

// The rows that are derived from an order. Writes, the relay, verify and repair all compute them
// here.
namespace orderbase::sharded {

// Which name decides the shard that a row is stored in. kOthers stands for all the tags, and all
// the parties other than the buyer and the seller, that are in one shard.
enum class RowOwner : std::uint8_t { kBuyer, kSeller, kRef, kOthers };

inline constexpr std::array kRowOwners{RowOwner::kBuyer, RowOwner::kSeller, RowOwner::kRef,
                                       RowOwner::kOthers};

inline constexpr std::string_view kBuyerRole = "buyer";
inline constexpr std::string_view kSellerRole = "seller";
inline constexpr std::string_view kBothRoles = "both";

// Returns nothing for kOthers, and if the owner has no rows: the order has no ref, or its buyer is
// its seller.
std::optional<Slot> slot_for(RowOwner owner, const Order& order);
// Returns the shards in which the owner has rows, sorted.
std::vector<Shard> shards_for(const Shards& shards, RowOwner owner, const Order& order);

// One owner's rows in one shard. They are always written together.
struct RowPlace {
  const Shards* shards;
  Shard shard;
  RowOwner owner;
};

// The state of an order that a place's rows were last written for. With a later state, it is enough
// to derive those rows again.
struct StoredState {
  static StoredState of(const Order& order);
  // These two take a row of kCopies and of kStubs.
  static StoredState of_copy(const Row& row);
  static StoredState of_stub(const Row& row);

  std::uint64_t fixed_versions() const { return version - (expired_as.empty() ? 0 : 1); }
  bool is_superseded_by(const Order& order) const;

  std::uint64_t version = 0;        // 0 if the place has no rows yet
  std::string expired_as;           // the status of the last version, if that is an expiry
  std::optional<Timestamp> due_at;  // known only in the buyer's shard
  std::vector<std::string> tags;    // known only from a stub
};

struct DerivedRow {
  const Table* table;
  Row row;
  std::optional<Row> before;  // the list entry or the hold that it replaces
};

// Returns the place's rows that are new or have changed since `stored`, including the order's own
// row, its copy or its stub. With no stored state it returns them all.
std::vector<DerivedRow> derive_rows(const RowPlace& place, const Order& order,
                                    const StoredState& stored = {});

// Erases the rows of `stored` that the order no longer has: a due time, and tags.
void erase_outdated_rows(const Order& order, const StoredState& stored, Transaction& transaction);

// Does that and writes the rows of derive_rows(), passing their entries to `summaries`. It may be
// called only once in a transaction for an owner and an order.
void write_derived_rows(const RowPlace& place, const Order& order, const StoredState& stored,
                        Transaction& transaction, SummaryWriter& summaries);

}  // namespace orderbase::sharded
