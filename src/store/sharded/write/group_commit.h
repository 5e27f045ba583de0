#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "orders/lifecycle.h"
#include "store/sharded/tables/heads.h"
#include "store/sharded/tables/policy_table.h"
#include "store/sharded/write/sub_batch.h"
#include "store/store.h"

namespace orderbase::sharded {

// Decides and commits sub-batches of several batches in one transaction. Safe from any thread.
class GroupCommit {
 public:
  struct Settings {
    Lifecycle lifecycle;
    Clock clock;
    std::size_t max_batch_bytes;
    std::uint64_t first_sequence;
  };

  struct Member {
    const Batch* batch;
    const SubBatch* sub_batch;
    // The outcomes of the sub-batch's commands. If it is empty, nothing was decided, and the
    // sub-batch must go back to the step `redo`. That is the commit if the transaction was full.
    std::optional<BatchResult> result;
    WriteStep redo = WriteStep::kCommit;
  };

  GroupCommit(const Shards& shards, Heads& heads, PolicyTable& policies, Settings settings);

  const Settings& settings() const { return settings_; }
  void run(Shard shard, std::vector<Member>& members);
  StoreStats stats() const { return sizes_.stats(); }

 private:
  struct Attempt;

  void attempt(Transaction& transaction, Shard shard, std::vector<Member>& members,
               std::vector<std::string>& cache_keys);
  void decide(Attempt& open, Member& member) const;
  std::optional<BatchResult> decide_commands(Attempt& open, const Member& member,
                                             Timestamp now) const;

  const Shards* shards_;
  Heads* heads_;
  PolicyTable* policies_;
  Settings settings_;
  std::atomic<std::uint64_t> last_sequence_;
  CommitSizes sizes_;
};

}  // namespace orderbase::sharded
