#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "orders/policy.h"
#include "store/sharded/tables/heads.h"
#include "store/sharded/tables/shards.h"

namespace orderbase::sharded {

struct PolicyRevision {
  std::uint64_t number = 0;
  std::shared_ptr<const Policy> policy;
};

// Each shard has a copy of the policy, and its head has that copy's revision. A transaction reads
// the head as it takes the lock, so it learns of a change without another query, and needs no other
// shard. A change commits in shard 0, and is then copied to the others.
//
// Safe from any thread. Methods throw a Failure.
class PolicyTable {
 public:
  PolicyTable(const Shards& shards, Heads& heads);

  // Returns the policy that binds the transaction's writes.
  PolicyRevision in_force(Transaction& transaction);
  // Returns the newest revision that this process has read. It never blocks.
  PolicyRevision last_seen() const;
  // Returns the newest revision that any shard has. It needs only one database to answer.
  PolicyRevision read();

  // Commits the change in shard 0. Every database must answer. Call spread() next.
  std::shared_ptr<const Policy> commit(const PolicyChange& change, Timestamp now);
  // Copies the newest revision to each shard that lacks it.
  void spread();
  // Calls spread() every second. That finishes a change whose server died, and brings the policy
  // back to a database that was restored from a backup.
  std::jthread watch();

 private:
  PolicyRevision find_or_load(std::uint64_t number, Session& session);
  PolicyRevision read_newest(const LastChanges& last);

  const Shards* shards_;
  Heads* heads_;
  mutable std::mutex mutex_;  // guards the next two members
  PolicyRevision newest_;
  PolicyRevision older_;  // some shards have it while a change spreads
};

// Reads a shard's copy. Returns nothing if it is missing or damaged.
std::optional<PolicyRevision> read_policy_copy(Session& session);
void write_policy_copy(Transaction& transaction, const PolicyRevision& revision);

}  // namespace orderbase::sharded
