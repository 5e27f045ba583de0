#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "orders/lifecycle.h"
#include "store/sharded/tables/heads.h"
#include "store/sharded/write/sub_batch.h"
#include "store/store.h"

namespace orderbase::sharded {

class WriteSet;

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
    // The outcomes of the sub-batch's commands. It is empty if the transaction was full, and the
    // sub-batch must be queued again.
    std::optional<BatchResult> result;
  };

  GroupCommit(const Shards& shards, Heads& heads, Settings settings);

  void run(Shard shard, std::vector<Member>& members);
  StoreStats stats() const { return sizes_.stats(); }

 private:
  void attempt(Transaction& transaction, Shard shard, std::vector<Member>& members,
               std::vector<std::string>& cache_keys);
  BatchResult decide_sub_batch(WriteSet& write_set, const Batch& batch, const SubBatch& sub_batch,
                               std::size_t& loaded_bytes) const;

  const Shards* shards_;
  Heads* heads_;
  Settings settings_;
  std::atomic<std::uint64_t> last_sequence_;
  CommitSizes sizes_;
};

}  // namespace orderbase::sharded
