#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "store/sharded/tables/shards.h"
#include "store/store.h"

// The refs of atomic batches. A batch's receipt is in the batch's own shard and commit. A claim in
// the ref's shard says which shard may have one. README.md explains the steps. These functions
// throw a Failure.
namespace orderbase::sharded {

// Some rows of kBatchRefs, as one transaction reads and changes them.
class BatchRefRows {
 public:
  struct Record {
    std::uint64_t claim = 0;  // the number of the latest claim, in the ref's shard
    Shard claimed_for = 0;
    std::uint64_t revoked_claim =
        0;  // no batch may commit in this shard with this claim or an older
    std::string receipt;
  };

  // With no refs it reads nothing. `now` is the store's clock.
  BatchRefRows(Transaction& transaction, const std::set<std::string>& refs, Timestamp now);

  const Record& at(const std::string& ref) const { return rows_.at(ref).record; }
  Record& edit(const std::string& ref);
  // Returns the answer to a batch whose ref has a receipt in this shard.
  std::optional<BatchResult> repeat(const BatchRef& ref) const;
  void add_receipt(const BatchRef& ref, std::span<const Result<Outcome>> outcomes, Timestamp now);

  bool has_edits() const;
  void write();

 private:
  struct Stored {
    Record record;
    std::optional<std::uint64_t> used_at;  // empty if there is no row
    bool is_edited = false;
  };

  Transaction* transaction_;
  Timestamp now_;
  std::map<std::string, Stored> rows_;
};

// How far one batch has come with the claim of its ref.
struct RefClaim {
  std::uint64_t number = 0;   // 0 while it has none
  std::uint64_t revoked = 0;  // another shard's claim that it has revoked, and so may replace
  std::optional<SteadyClock::time_point> first_tried;
};

struct ClaimRequest {
  const BatchRef* ref;
  Shard shard;  // the batch's
  RefClaim* claim;
  std::optional<BatchResult> answer;  // set if the batch ends here
};

// Tries once to claim refs that belong to the shard `home`. A request that gets neither a claim nor
// an answer must try again.
void claim_batch_refs(const Shards& shards, Shard home, std::span<ClaimRequest> requests,
                      Timestamp now);

// Erases the claims and receipts whose lifetime has passed.
void trim_batch_refs(const Shards& shards, Timestamp now, const std::stop_token& stop = {});
// Calls that every minute until the thread is destroyed. Many processes may run it.
std::jthread start_trimming_batch_refs(const Shards& shards, Clock clock);

}  // namespace orderbase::sharded
